/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ascend/soc.h"

#include "base/array.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define KNOWN "950PR, 950DT, A2, A3, or a SoC string such as Ascend910B3"

static const struct cyc_soc a950pr = { "Ascend 950PR", 1000000000 };
static const struct cyc_soc a950dt = { "Ascend 950DT", 1000000000 };
static const struct cyc_soc a950 = { "Ascend 950", 1000000000 };
static const struct cyc_soc a3 = { "Atlas A3", 50000000 };
static const struct cyc_soc a2 = { "Atlas A2", 50000000 };
static const struct cyc_soc edge = { "the Atlas 200I/500 A2", 0 };
static const struct cyc_soc inference = { "the Atlas inference series", 0 };
static const struct cyc_soc training = { "the Atlas training series", 0 };

/* Against the name's letters and digits, in lower case and without the brand. The first match counts. */
static const struct {
	const char *pattern;
	const struct cyc_soc *soc;
} names[] = {
	{ "950pr*", &a950pr },
	{ "950dt*", &a950dt },
	{ "950", &a950 },
	{ "dav3510", &a950 },
	{ "a3*", &a3 },
	{ "91093*", &a3 },
	{ "200i*", &edge },
	{ "500a2*", &edge },
	{ "310b*", &edge },
	{ "a2*", &a2 },
	{ "800[it]a2", &a2 },
	{ "800[it]a3", &a3 },
	{ "910b[1-4]", &a2 },
	{ "910b2c", &a2 },
	{ "910b41", &a2 },
	{ "dav2201", &a2 },
	{ "310*", &inference },
	{ "inference*", &inference },
	{ "training*", &training },
	{ "910", &training },
	{ "910[ab]", &training },
	{ "910pro[ab]", &training },
	{ "910premiuma", &training },
};

static const char *without(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static const struct cyc_soc *match(const char *name)
{
	char plain[64] = "";
	size_t length = 0;

	/* Build scripts' name for the A2 differs from the old training chip's only in its letter case. */
	if (strcmp(name, "ascend910b") == 0)
		return &a2;
	for (const char *at = name; *at && length + 1 < sizeof(plain); at++)
		if (isalnum((unsigned char)*at))
			plain[length++] = (char)tolower((unsigned char)*at);
	for (size_t i = 0; i < CYC_COUNT(names); i++)
		if (fnmatch(names[i].pattern, without(without(plain, "ascend"), "atlas"), 0) == 0)
			return names[i].soc;
	return NULL;
}

int cyc_soc_find(const char *name, const struct cyc_soc **soc, struct cyc_error *err)
{
	*soc = match(name);
	if (!*soc)
		return cyc_fail(err, CYC_INVALID, "unknown product '%s'; give " KNOWN, name);
	if ((*soc)->hz)
		return 0;
	cyc_error_set(err, CYC_INVALID, "'%s' is %s, which does not support asc_get_system_cycle", name,
		      (*soc)->product);
	if (strcasestr(name, "910b"))
		cyc_error_append(err,
				 "; for an Atlas A2, give A2 or its full SoC string, such as Ascend910B3");
	return CYC_INVALID;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

/* Each is `const struct cyc_format cyc_format_NAME`. */
/* clang-format off */
#define FORMATS(X) \
	X(text) \
	X(json) \
	X(csv) \
	X(markdown) \
	X(html) \
	X(folded) \
	X(pprof) \
	X(gmon) \
	X(perfetto) \
	X(junit) \
	X(bencher) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct cyc_format cyc_format_##name;
FORMATS(DECLARE)

#define POINT_AT(name) &cyc_format_##name,
static const struct cyc_format *const formats[] = { FORMATS(POINT_AT) };

int cyc_format_find(const char *name, const struct cyc_format **format, struct cyc_error *err)
{
	struct cyc_nearest nearest = { .typed = name };

	for (size_t i = 0; i < CYC_COUNT(formats); i++) {
		*format = formats[i];
		if (strcasecmp(name, formats[i]->name) == 0)
			return 0;
		cyc_nearest_offer(&nearest, formats[i]->name);
	}
	*format = NULL;
	if (nearest.best)
		return cyc_fail(err, CYC_INVALID, "unknown format '%s'; did you mean %s?", name,
				nearest.best);
	cyc_error_set(err, CYC_INVALID, "unknown format '%s'; the formats are", name);
	for (size_t i = 0; i < CYC_COUNT(formats); i++)
		cyc_error_append(err, "%s %s", i ? "," : "", formats[i]->name);
	return CYC_INVALID;
}

int cyc_format_for_path(const char *path, const struct cyc_format **format, struct cyc_error *err)
{
	const size_t length = strlen(path);
	size_t longest = 0;

	/* The longest ending wins, so that ".trace.json" is not taken for ".json". */
	for (size_t i = 0; i < CYC_COUNT(formats); i++) {
		for (const char *const *ending = formats[i]->endings; *ending; ending++) {
			const size_t size = strlen(*ending);

			if (size > longest && size <= length &&
			    strcasecmp(path + length - size, *ending) == 0) {
				longest = size;
				*format = formats[i];
			}
		}
	}
	if (longest)
		return 0;
	cyc_error_set(err, CYC_INVALID, "cannot tell the format of '%s' from its name; end it in .cyc", path);
	for (size_t i = 0; i < CYC_COUNT(formats); i++)
		cyc_error_append(err, ", %s", formats[i]->endings[0]);
	return CYC_INVALID;
}

int cyc_report_write(const struct cyc_report *report, const struct cyc_format *format, FILE *out,
		     struct cyc_error *err)
{
	const int status = format->write(report, out, err);

	if (status || (fflush(out) == 0 && !ferror(out)))
		return status;

	const int cause = errno;

	cyc_error_set(err, CYC_SYSTEM, "%s", strerror(cause));
	errno = cause;
	return CYC_SYSTEM;
}

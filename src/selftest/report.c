/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report is for a public bug, so it holds no serial number, host, path or name from the firmware. */
#include "selftest/report.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* A shorter one cannot be told from a version number, and tells nothing of its owner. */
#define SHORTEST_SERIAL 4

static void put(struct cyc_selftest *test, json_t *object, const char *key, json_t *value)
{
	test->failed |= json_object_set_new(object, key, value);
}

void cyc_selftest_saw(struct cyc_selftest *test, const char *key, json_t *value)
{
	put(test, test->seen, key, value);
}

void cyc_selftest_saw_count(struct cyc_selftest *test, const char *key, uint64_t count)
{
	cyc_selftest_saw(test, key, json_integer((json_int_t)count));
}

struct cyc_label cyc_selftest_saw_range(struct cyc_selftest *test, const char *key, struct cyc_extremes range)
{
	struct cyc_label label;

	cyc_selftest_saw(test, key,
			 json_pack("{sI sI sI}", "count", (json_int_t)range.count, "min",
				   (json_int_t)range.least, "max", (json_int_t)range.most));
	if (range.least == range.most)
		snprintf(label.text, sizeof(label.text), "%u", range.least);
	else
		snprintf(label.text, sizeof(label.text), "%u to %u", range.least, range.most);
	return label;
}

/* Some probes put their serial number in their other strings too. */
static json_t *public_text(const struct cyc_link_info *link, const char *text)
{
	const char *colon = strchr(link->name, ':');
	const char *serial = colon ? colon + 1 : "";
	char copy[CYC_SELFTEST_TEXT];

	cyc_text_copy(copy, sizeof(copy), text);
	for (char *at; strlen(serial) >= SHORTEST_SERIAL && (at = strstr(copy, serial));)
		memmove(at, at + strlen(serial), strlen(at + strlen(serial)) + 1);
	return json_string(cyc_text_clean(copy));
}

json_t *cyc_selftest_report_begin(struct cyc_selftest *test)
{
	struct cyc_link *link = test->target->link;
	const struct cyc_core_info *core = &test->target->core;
	json_t *report = json_pack("{si ss}", "schema", 1, "version", PACKAGE_VERSION);
	char version[CYC_SELFTEST_TEXT] = "";

	link->ops->get_version(link, version, sizeof(version));
	put(test, report, "probe", json_stringn(link->info.name, strcspn(link->info.name, ":@")));
	put(test, report, "probe_product", public_text(&link->info, link->info.product));
	if (version[0])
		put(test, report, "probe_firmware", public_text(&link->info, version));
	if (link->info.speed_hz)
		put(test, report, "speed_hz", json_integer(link->info.speed_hz));
	put(test, report, "core", json_string(core->name));
	put(test, report, "revision", json_string(core->revision));
	put(test, report, "architecture", json_string(cyc_architecture_name(core->architecture)));
	if (core->chip)
		put(test, report, "chip", json_string(core->chip->name));
	put(test, report, "breakpoints", json_integer(core->breakpoints));
	put(test, report, "fpb_revision", json_integer(core->fpb_revision));
	put(test, report, "watchpoints", json_integer(core->watchpoints));
	put(test, report, "has_image", json_boolean(test->image));
	put(test, report, "checks", json_object());
	return report;
}

void cyc_selftest_report_check(struct cyc_selftest *test, json_t *report, const char *name)
{
	static const char *const verdicts[] = {
		[CYC_FINDING_SKIP] = "skip",
		[CYC_FINDING_OK] = "ok",
		[CYC_FINDING_LIMIT] = "limit",
		[CYC_FINDING_FAIL] = "fail",
	};

	put(test, json_object_get(report, "checks"), name,
	    json_pack("{ss so sO}", "verdict", verdicts[test->verdict], "detail",
		      public_text(&test->target->link->info, test->detail), "seen", test->seen));
}

void cyc_selftest_report_end(struct cyc_selftest *test, json_t *report, uint64_t ns, bool is_complete)
{
	put(test, report, "complete", json_boolean(is_complete));
	put(test, report, "seconds", json_real(cyc_seconds(ns)));
	put(test, report, "resets", json_integer((json_int_t)test->target->resets));
	put(test, report, "disturbance",
	    json_pack("{sI sf}", "halts", (json_int_t)(test->target->halts - test->earlier_halts),
		      "halted_seconds", cyc_seconds(test->halted_ns)));
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ascend/stamps.h"

#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Ids up to this one are meant for the stamps of Ascend C itself. */
#define FRAMEWORK_ID_MAX 0xffff
#define ID_MARK "descId is "
#define HEADING_MARK "DumpHead: "

/* A core's output begins with "DumpHead: AIV-3", or has "[AIV Block 3/8]" before its lines. */
static void note_core(struct cyc_stamps *stamps, const char *line)
{
	const char *heading = strstr(line, HEADING_MARK);
	const char *prefix = strstr(line, "[AI");
	char type[4];
	char number[8];

	stamps->headings += heading != NULL;
	if ((heading && sscanf(heading, HEADING_MARK "%3[A-Z]-%7[0-9]", type, number) == 2) ||
	    (prefix && sscanf(prefix, "[%3[A-Z] Block %7[0-9]", type, number) == 2))
		snprintf(stamps->core, sizeof(stamps->core), "%s-%s", type, number);
}

/* Leaves value alone if the line has no such field. */
static int parse_field(const char *line, const char *mark, bool ended, uint64_t *value, struct cyc_error *err)
{
	const char *found = strstr(line, mark);

	if (!found)
		return 0;

	const char *start = found + strlen(mark);
	const size_t length = strcspn(start, ",. \t\r\"\\");
	char digits[32];

	if (!start[length] && !ended)
		return cyc_fail(err, CYC_INVALID, "the log is cut short in this line");
	snprintf(digits, sizeof(digits), "%.*s", (int)CYC_MIN(length, sizeof(digits)), start);
	return cyc_parse_integer(digits, 0, UINT64_MAX - 1, value, err);
}

int cyc_stamps_add_line(struct cyc_stamps *stamps, const char *line, bool ended, struct cyc_error *err)
{
	note_core(stamps, line);

	const char *fields = strstr(line, ID_MARK);

	if (!fields)
		return 0;
	if (stamps->all.count == CYC_READINGS_MAX)
		return cyc_fail(err, CYC_INVALID, "more than %d readings", CYC_READINGS_MAX);

	struct cyc_stamp stamp = { .time = CYC_NOT_WRITTEN, .heading = stamps->headings };
	int status = parse_field(fields, ID_MARK, ended, &stamp.id, err);

	if (!status)
		status = parse_field(fields, "timeStamp is ", ended, &stamp.time, err);
	if (!status)
		status = parse_field(fields, "entry is ", ended, &stamp.entry, err);
	if (status)
		return status;
	if (stamp.time == CYC_NOT_WRITTEN)
		return cyc_fail(err, CYC_INVALID, "it has a descId but no timeStamp");
	memcpy(stamp.core, stamps->core, sizeof(stamp.core));

	struct cyc_stamp *added = cyc_array_push(&stamps->all);

	if (!added)
		return cyc_fail_memory(err);
	*added = stamp;
	return 0;
}

/* Does stamp carry on the run of one kernel on one core, which has reached last from first? */
static bool continues(const struct cyc_stamp *first, const struct cyc_stamp *last,
		      const struct cyc_stamp *stamp)
{
	if (stamp->heading != last->heading || strcmp(stamp->core, last->core) != 0 ||
	    stamp->entry != last->entry)
		return false;
	if (stamp->core[0])
		return true;
	/* With nothing to tell cores apart, a loop looks like the next core. Taking it for one loses the time
	 * between two rounds, while the opposite would make up a time between two cores. */
	return stamp->time >= last->time && (stamp->entry || stamp->id != first->id);
}

/* from is NULL for the kernel's entry. */
static int add_pair(struct cyc_readings *readings, const char *core, const struct cyc_stamp *from,
		    const struct cyc_stamp *to, struct cyc_error *err)
{
	const struct cyc_pair pair = { .before = from ? from->time : to->entry, .after = to->time };
	char label[48];

	if (from)
		snprintf(label, sizeof(label), "%" PRIu64 " to %" PRIu64, from->id, to->id);
	else
		snprintf(label, sizeof(label), "entry to %" PRIu64, to->id);
	return cyc_readings_add(readings, label, core, pair, err);
}

int cyc_stamps_pair(const struct cyc_stamps *stamps, struct cyc_readings *readings, struct cyc_error *err)
{
	const size_t pairs_before = readings->pairs.count;
	const struct cyc_stamp *first = NULL;
	const struct cyc_stamp *last = NULL;
	bool has_own_ids = false;
	char number[24] = "";
	int status = 0;

	for (size_t i = 0; i < stamps->all.count; i++)
		has_own_ids |= stamps->all.items[i].id > FRAMEWORK_ID_MAX;
	for (size_t i = 0; !status && i < stamps->all.count; i++) {
		const struct cyc_stamp *stamp = &stamps->all.items[i];

		if (has_own_ids && stamp->id <= FRAMEWORK_ID_MAX)
			continue;
		if (!last || !continues(first, last, stamp)) {
			first = stamp;
			last = NULL;
		}
		if (!last && !stamp->core[0]) {
			snprintf(number, sizeof(number), "%zu", readings->numbered++);
			readings->sources++;
		}
		if (last || stamp->entry)
			status = add_pair(readings, stamp->core[0] ? stamp->core : number, last, stamp, err);
		last = stamp;
	}
	if (!status && stamps->all.count && readings->pairs.count == pairs_before)
		return cyc_fail(err, CYC_INVALID,
				"no core has two time stamps; put a PrintTimeStamp with an id of its own "
				"before the code, and another after it");
	return status;
}

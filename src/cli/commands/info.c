/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "cli/sheet.h"
#include "selftest/survey.h"

#include <stdio.h>
#include <string.h>

#define VALUE_COLUMN 7
#define DETAIL_COLUMN 23

static void print_hardware(const json_t *survey)
{
	const json_t *breakpoints = json_object_get(survey, "breakpoints");
	const json_t *watchpoints = json_object_get(survey, "watchpoints");

	printf("Probe  %s, %s\n", cyc_member_text(survey, "probe"), cyc_member_text(survey, "probe_product"));
	if (*cyc_member_text(survey, "probe_advice")) {
		printf("%*s", VALUE_COLUMN, "");
		cyc_sheet_wrap(cyc_member_text(survey, "probe_advice"), VALUE_COLUMN);
	}
	printf("Link   ");
	if (cyc_member_number(survey, "speed_hz") > 0)
		printf("SWD at %s, ", cyc_format_frequency(cyc_member_number(survey, "speed_hz")).text);
	if (*cyc_member_text(survey, "port"))
		printf("%s, ", cyc_member_text(survey, "port"));
	printf("%s a round trip\n", cyc_format_seconds(cyc_member_number(survey, "round_trip_seconds")).text);
	printf("Chip   %s\n", *cyc_member_text(survey, "chip") ? cyc_member_text(survey, "chip")
							       : "not one that cyccnt knows");
	if (*cyc_member_text(survey, "cores"))
		printf("       --core %s\n", cyc_member_text(survey, "cores"));
	printf("Core   %s %s (%s), %s\n", cyc_member_text(survey, "core"),
	       cyc_member_text(survey, "revision"), cyc_member_text(survey, "architecture"),
	       cyc_member_text(survey, "state"));
	printf("       %.0f of %.0f breakpoints and %.0f of %.0f watchpoints free\n",
	       cyc_member_number(breakpoints, "free"), cyc_member_number(breakpoints, "total"),
	       cyc_member_number(watchpoints, "free"), cyc_member_number(watchpoints, "total"));
	if (cyc_member_number(survey, "clock_hz") > 0) {
		printf("Clock  %s (%s", cyc_format_frequency(cyc_member_number(survey, "clock_hz")).text,
		       cyc_member_text(survey, "clock_source"));
		if (cyc_member_number(survey, "clock_error") > 0)
			printf(", within %.2g%%", 100 * cyc_member_number(survey, "clock_error"));
		puts(")");
	}
	if (json_object_get(survey, "image"))
		printf("Image  %s\n", cyc_member_text(json_object_get(survey, "image"), "name"));
}

static void print_text(const json_t *survey)
{
	const char *key;
	const json_t *ability;

	print_hardware(survey);
	putchar('\n');
	json_object_foreach(json_object_get(survey, "abilities"), key, ability) {
		char name[32];

		snprintf(name, sizeof(name), "%s", key);
		for (char *c = strchr(name, '_'); c; c = strchr(c, '_'))
			*c = ' ';
		printf("%-4s %-17s ", json_is_true(json_object_get(ability, "available")) ? "yes" : "NO",
		       name);
		cyc_sheet_wrap(cyc_member_text(ability, "detail"), DETAIL_COLUMN);
	}
}

static int show(const json_t *survey, bool json, bool force)
{
	if (json)
		cyc_sheet_print_json(survey);
	else
		print_text(survey);
	return json_is_false(json_object_get(json_object_get(survey, "image"), "matches")) && !force
		       ? CYC_STATUS_USAGE
		       : CYC_STATUS_DONE;
}

static int examine(struct cyc_session *session, json_t **survey, struct cyc_error *err)
{
	const int status = cyc_session_open_target(session, err);

	return status ? status
		      : cyc_survey(session->target, session->image, session->request.clock_hz, survey, err);
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_session session = { 0 };
	bool json = false;
	const struct cyc_option_group groups[] = {
		{ "Options", cyc_text_or_json_options, &json },
		{ "Firmware", cyc_image_options, &session },
		{ "Probe", cyc_probe_option_table, &session },
		{ "Daemon", cyc_remote_options, &session.remote },
		{ 0 },
	};
	struct cyc_operands operands;
	json_t *survey = NULL;
	int status = cyc_options_parse(command, groups, argc, argv, &operands, err);

	if (!status)
		status = cyc_session_open_image(&session, err);
	if (!status)
		status = cyc_remote_wanted(&session.remote) ? cyc_remote_survey(&session, &survey, err)
							    : examine(&session, &survey, err);
	if (!status)
		status = show(survey, json, session.request.force);
	json_decref(survey);
	cyc_session_release(&session);
	return status;
}

const struct cyc_command cyc_command_info = {
	.name = "info",
	.operands = "",
	.summary = "show what this probe, core and image allow, and why not",
	.details = "Examines the probe, the core and its clock without halting, and compares the image\n"
		   "with the target's flash. The exit status is 2 if they differ.\n\n"
		   "  cyccnt info -e firmware.elf",
	.run = run,
};

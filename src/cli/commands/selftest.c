/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "selftest/selftest.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "cli/sheet.h"

#include <stdio.h>
#include <string.h>

#define LABEL_COLUMN 7
#define DETAIL_COLUMN 23

CYC_SWITCH(struct cyc_request, no_halt)
CYC_SWITCH(struct cyc_request, reset)

static const struct cyc_option options[] = {
	{ "method", 0, "halt", "halt even with --swo, or with live PWM outputs", cyc_session_set_method },
	{ "no-halt", 0, NULL, "skip the checks that halt the core", set_no_halt },
	{ "reset", 0, NULL, "add the checks that end with a reset of the target", set_reset },
	{ 0 },
};

static size_t count_verdicts(const json_t *report, const char *verdict)
{
	const char *name;
	const json_t *check;
	size_t count = 0;

	json_object_foreach(json_object_get(report, "checks"), name, check)
		count += strcmp(cyc_member_text(check, "verdict"), verdict) == 0;
	return count;
}

static void print_board(const json_t *report)
{
	const char *firmware = cyc_member_text(report, "probe_firmware");
	const char *chip = cyc_member_text(report, "chip");

	printf("cyccnt %s selftest, %s an ELF\n", cyc_member_text(report, "version"),
	       json_is_true(json_object_get(report, "has_image")) ? "with" : "without");
	printf("Probe  %s: %s", cyc_member_text(report, "probe"), cyc_member_text(report, "probe_product"));
	if (cyc_member_number(report, "speed_hz") > 0)
		printf(", SWD at %s", cyc_format_frequency(cyc_member_number(report, "speed_hz")).text);
	printf("\n%*s", LABEL_COLUMN, "");
	cyc_sheet_wrap(*firmware ? firmware : "it does not tell its version", LABEL_COLUMN);
	printf("Chip   %s\n", *chip ? chip : "not one that cyccnt knows; please name it");
	printf("Core   %s %s (%s), %.0f breakpoints (FPB %.0f), %.0f watchpoints\n\n",
	       cyc_member_text(report, "core"), cyc_member_text(report, "revision"),
	       cyc_member_text(report, "architecture"), cyc_member_number(report, "breakpoints"),
	       cyc_member_number(report, "fpb_revision"), cyc_member_number(report, "watchpoints"));
}

static void print_summary(const json_t *report)
{
	const json_t *disturbance = json_object_get(report, "disturbance");
	const size_t failures = count_verdicts(report, "fail");

	printf("\n%zu ok, %zu limit, %zu FAIL, %zu skip: %s.\n", count_verdicts(report, "ok"),
	       count_verdicts(report, "limit"), failures, count_verdicts(report, "skip"),
	       failures ? "cyccnt can give wrong figures on this board"
			: "cyccnt allows for all that was seen");
	printf("%s %s. Cost: ",
	       json_is_true(json_object_get(report, "complete")) ? "Took" : "Cut short after",
	       cyc_format_seconds(cyc_member_number(report, "seconds")).text);
	if (cyc_member_number(disturbance, "halts") > 0)
		printf("halted %.0f time%s, for about %s in all", cyc_member_number(disturbance, "halts"),
		       cyc_member_number(disturbance, "halts") > 1 ? "s" : "",
		       cyc_format_seconds(cyc_member_number(disturbance, "halted_seconds")).text);
	else
		fputs("no halts", stdout);
	if (cyc_member_number(report, "resets") > 0)
		printf("; resets: %.0f", cyc_member_number(report, "resets"));
	puts(".");
}

static void print_text(const json_t *report)
{
	const char *name;
	const json_t *check;

	print_board(report);
	json_object_foreach(json_object_get(report, "checks"), name, check) {
		const char *verdict = cyc_member_text(check, "verdict");

		printf("%-5s %-16s ", strcmp(verdict, "fail") == 0 ? "FAIL" : verdict, name);
		cyc_sheet_wrap(cyc_member_text(check, "detail"), DETAIL_COLUMN);
	}
	print_summary(report);
}

static int examine(struct cyc_session *session, json_t **report, struct cyc_error *err)
{
	int status = cyc_session_open_target(session, err);

	if (status)
		return status;
	cyc_signals_allow_suspend(session->request.no_halt);
	status = cyc_selftest_run(session->target, session->image, &session->request, cyc_signal_caught,
				  report, err);
	cyc_signals_allow_suspend(true);
	cyc_target_close(session->target);
	session->target = NULL;
	return status;
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_session session = { 0 };
	bool json = false;
	const struct cyc_option_group groups[] = {
		{ "Options", options, &session.request },
		{ NULL, cyc_text_or_json_options, &json },
		{ "Firmware", cyc_image_options, &session },
		{ "Probe", cyc_probe_option_table, &session },
		{ 0 },
	};
	struct cyc_operands operands = { 0 };
	json_t *report = NULL;
	int status = cyc_options_parse(command, groups, argc, argv, &operands, err);

	for (size_t i = 0; !status && i < operands.count; i++)
		status = cyc_request_add(&session.request, operands.items[i], err);
	if (!status)
		status = cyc_selftest_check_request(&session.request, err);
	if (!status)
		status = cyc_session_open_image(&session, err);
	if (!status)
		status = examine(&session, &report, err);
	if (report)
		(json ? cyc_sheet_print_json : print_text)(report);
	if (!status && !json_is_true(json_object_get(report, "complete")))
		status = CYC_STATUS_INCOMPLETE;
	if (!status && count_verdicts(report, "fail"))
		status = CYC_STATUS_OVER_BUDGET;
	json_decref(report);
	cyc_session_release(&session);
	return status;
}

const struct cyc_command cyc_command_selftest = {
	.name = "selftest",
	.operands = "[CHECK...]",
	.summary = "check that cyccnt works on your board, for a bug report",
	.details =
		"Checks, within a minute and on the firmware that the board runs, what cyccnt assumes of\n"
		"the chip and the probe. The report names nothing private. It halts the core a few hundred\n"
		"times, unless you give --no-halt. The exit status is 1 if an assumption fails.\n\n"
		"  cyccnt selftest -e firmware.elf\n"
		"  cyccnt selftest --no-halt",
	.run = run,
};

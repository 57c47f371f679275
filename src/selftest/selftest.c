/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test: which checks there are, and running each so that nothing spoils it or outlasts it. */
#include "base/text.h"
#include "firmware/verify.h"
#include "measure/choose.h"
#include "selftest/check.h"
#include "selftest/report.h"
#include "target/comparators.h"

#include <string.h>

#define CHECK_NS (4 * CYC_NS_PER_S)
/* No check starts later, so that the last has ended within a minute. */
#define LAST_START_NS (45 * CYC_NS_PER_S)
#define ATTEMPTS 3
#define MEND_NS (3 * CYC_NS_PER_S)
#define MEND_PAUSE_NS (5 * CYC_NS_PER_MS)

static const char stays_asleep[] = "the chip answers WAIT while it sleeps, and did not wake";

enum need {
	RUNNING = 1 << 0,
	COUNTER = 1 << 1,
	PCSR = 1 << 2,
	PROFILE = 1 << 3 | RUNNING,
	SLEEP = 1 << 4 | PROFILE,
	COMPARATORS = 1 << 5,
	BREAKPOINT = 1 << 6 | COMPARATORS,
	WATCHPOINT = 1 << 7 | COMPARATORS,
	HALTS = 1 << 8 | RUNNING | COMPARATORS,
	SWO = 1 << 9 | RUNNING,
	RESET = 1 << 10 | HALTS,
	NO_TARGET = 1 << 11, /* it only makes a remark */
};

struct check {
	const char *name;
	cyc_selftest_check *run;
	unsigned needs;
};

static int standby(struct cyc_selftest *test, struct cyc_error *err)
{
	(void)err;
	cyc_selftest_saw_count(test, "losses", test->losses);
	if (!test->losses)
		return cyc_selftest_find(
			test, CYC_FINDING_SKIP,
			"none was seen to cost the debug set-up, and only firmware can enter one");
	return cyc_selftest_find(
		test, CYC_FINDING_LIMIT,
		"the debug set-up was lost without a reset (%u in all); calls then are dropped",
		test->losses);
}

static int reset_pin(struct cyc_selftest *test, struct cyc_error *err)
{
	(void)err;
	return cyc_selftest_find(test, CYC_FINDING_SKIP, "cyccnt never drives the reset pin");
}

static int swo_overrun(struct cyc_selftest *test, struct cyc_error *err)
{
	(void)err;
	return cyc_selftest_find(test, CYC_FINDING_SKIP, "it would take a flood of trace to fill the probe");
}

/* From the gentlest to the one that restarts the firmware. Without an ELF, hot addresses come from PC samples
 * and their code from the target.
 *
 *   round_trip        times 101 single reads
 *   link_speed        streams reads for a quarter of a second. Only a J-Link shows its WAITs; on other probes
 *                     they lower the share of the wire
 *   matched           uses function 8 on ARMv7-M
 *   matched_fallback  uses a halting comparator while halting debug is off, so never through OpenOCD
 *   sleep_*           through OpenOCD, need sleeps of a few milliseconds
 *   swo               sends a word through the ITM
 *   timestamps        adds them up between PC samples, to see whether each is one short; at prescaler 1 only,
 *                     since cyccnt uses no other
 *   halt_counter      reads the counter twice in one halt
 *   halt_overhead     resumes 16 times onto an armed breakpoint, at each of 4 places. It fails if the cost
 *                     changes after 8 equal ones
 *   halt_error        times code without branches, with and without a stop in its middle. The difference
 *                     should be that overhead */
static const struct check checks[] = {
	{ "round_trip", cyc_selftest_round_trip, 0 },
	{ "link_speed", cyc_selftest_link_speed, 0 },
	{ "probe_lists", cyc_selftest_probe_lists, 0 },
	{ "dwt_lock", cyc_selftest_dwt_lock, COMPARATORS },
	{ "counter", cyc_selftest_counter, RUNNING },
	{ "pcsr", cyc_selftest_pcsr, PROFILE },
	{ "secure", cyc_selftest_secure, RUNNING | COUNTER | PCSR },
	{ "matched", cyc_selftest_matched, PROFILE | PCSR | WATCHPOINT },
	{ "matched_fallback", cyc_selftest_matched_fallback, PROFILE | PCSR | WATCHPOINT },
	{ "vectactive", cyc_selftest_vectactive, RUNNING },
	{ "sleep_bus", cyc_selftest_sleep_bus, SLEEP },
	{ "sleep_pcsr", cyc_selftest_sleep_pcsr, SLEEP | PCSR },
	{ "sleep_counter", cyc_selftest_sleep_counter, SLEEP | COUNTER },
	{ "sleep_clock", cyc_selftest_sleep_clock, SLEEP | COUNTER },
	{ "swo", cyc_selftest_swo, SWO },
	{ "timestamps", cyc_selftest_timestamps, SWO | COUNTER | PROFILE },
	{ "data_trace", cyc_selftest_data_trace, SWO | WATCHPOINT },
	{ "swo_overrun", swo_overrun, NO_TARGET },
	{ "freeze", cyc_selftest_freeze, 0 },
	{ "halt_counter", cyc_selftest_halt_counter, HALTS | COUNTER },
	{ "register_select", cyc_selftest_register_select, HALTS },
	{ "halt_overhead", cyc_selftest_halt_overhead, HALTS | COUNTER | BREAKPOINT },
	{ "halt_error", cyc_selftest_halt_error, HALTS | COUNTER | BREAKPOINT | PROFILE | PCSR },
	{ "watchpoint_delay", cyc_selftest_watchpoint_delay, HALTS | BREAKPOINT | WATCHPOINT | PROFILE },
	{ "countflag", cyc_selftest_countflag, RESET },
	{ "reset", cyc_selftest_reset, RESET },
	{ "reset_pin", reset_pin, NO_TARGET },
	{ "standby", standby, NO_TARGET },
};

static bool is_wanted(const struct cyc_request *request, const char *name)
{
	for (size_t i = 0; i < request->what_count; i++) {
		if (strcmp(request->what[i], name) == 0)
			return true;
	}
	return !request->what_count;
}

static bool has(const struct check *check, enum need need)
{
	return (check->needs & need) == need;
}

static int check_name(const char *name, struct cyc_error *err)
{
	for (size_t i = 0; i < CYC_COUNT(checks); i++) {
		if (strcmp(name, checks[i].name) == 0)
			return 0;
	}
	cyc_error_set(err, CYC_INVALID, "there is no check '%.80s'; the checks are", name);
	for (size_t i = 0; i < CYC_COUNT(checks); i++)
		cyc_error_append(err, "%s %s", i ? "," : "", checks[i].name);
	return CYC_INVALID;
}

int cyc_selftest_check_request(const struct cyc_request *request, struct cyc_error *err)
{
	int status = 0;

	for (size_t i = 0; i < request->what_count && !status; i++)
		status = check_name(request->what[i], err);
	if (!status && request->method > CYC_METHOD_HALT)
		return cyc_fail(err, CYC_INVALID, "for this command, --method is auto or halt");
	if (!status && request->no_halt && request->reset)
		return cyc_fail(err, CYC_INVALID, "--reset needs to halt the core, which --no-halt forbids");
	if (!status && is_wanted(request, "countflag") && request->reset && !is_wanted(request, "reset"))
		return cyc_fail(err, CYC_INVALID,
				"countflag can upset the firmware's timekeeping, so name reset with it");
	return status;
}

/* Why the check cannot be made, or NULL. */
static const char *obstacle(const struct cyc_selftest *test, const struct check *check)
{
	const struct cyc_target *target = test->target;

	if (has(check, COUNTER) && target->core.counter != CYC_COUNTER_READY)
		return "no cycle counter";
	if (has(check, PCSR) && !target->core.has_pcsr)
		return "no PC samples";
	if (has(check, SWO) && !target->core.has_trace)
		return "this core sends no trace";
	if (has(check, SWO) && !target->link->info.swo_baud)
		return "needs --swo BAUD, and that pin wired";
	if (has(check, HALTS) && test->request->no_halt)
		return "it halts the core, which --no-halt forbids";
	if (has(check, HALTS) && test->why_no_halt[0])
		return test->why_no_halt;
	if (has(check, RESET) && !test->request->reset)
		return "needs --reset, which restarts the firmware";
	if (has(check, HALTS) && test->halts_reset)
		return "the chip reset among halts, perhaps by a watchdog";
	if (has(check, RUNNING) && (target->state.halted || target->state.locked_up))
		return target->state.halted ? "the core is halted; resume it" : "the core is in lockup";
	if (has(check, BREAKPOINT) && !cyc_breakpoints_free(target))
		return "no breakpoint is free";
	if (has(check, WATCHPOINT) && !cyc_watchpoints_free(target, CYC_WATCH_HALT_ON_PC))
		return "no watchpoint is free";
	return NULL;
}

/* In this order, since they are undone in reverse: no comparator may outlive halting debug. */
static int claim(struct cyc_selftest *test, struct cyc_error *err)
{
	bool frozen;
	int status = cyc_target_count_sleep(test->target, err);

	if (!status)
		status = cyc_target_freeze_watchdogs(test->target, &frozen, err);
	return status ? status
		      : cyc_stops_start(&test->stops, test->target,
					&(struct cyc_stops_setup){ .purpose = CYC_STOPS_TESTING }, err);
}

/* Only once, since it is slow on a chip that reads as 0 in sleep. */
static int survey_comparators(struct cyc_selftest *test, struct cyc_error *err)
{
	const int status = test->has_comparators ? 0 : cyc_comparators_survey(test->target, err);

	test->has_comparators = !status;
	cyc_comparators_release(test->target);
	return status;
}

/* Before each check that halts, since a motor may have started since the last. */
static int ask_for_halts(struct cyc_selftest *test, struct cyc_error *err)
{
	const char *why;
	const int status = cyc_choose_halts(test->request, test->target, &why, err);

	if (why)
		snprintf(test->why_no_halt, sizeof(test->why_no_halt), "%s; --method halt insists", why);
	return status;
}

static int perform(struct cyc_selftest *test, const struct check *check, struct cyc_error *err)
{
	int status = cyc_target_poll(test->target, err);

	test->resets = test->target->resets;
	if (!status && has(check, COMPARATORS))
		status = survey_comparators(test, err);
	if (!status && has(check, HALTS))
		status = ask_for_halts(test, err);
	if (status || obstacle(test, check))
		return status ? status
			      : cyc_selftest_find(test, CYC_FINDING_SKIP, "%s", obstacle(test, check));
	test->deadline_ns = cyc_clock_now() + CHECK_NS / 2;
	if (has(check, PROFILE))
		status = cyc_selftest_learn_profile(test, err);
	/* As a job does, for firmware that was not yet seen asleep on attaching. */
	if (!status)
		status = cyc_target_keep_clock_in_sleep(test->target, err);
	if (!status && has(check, SLEEP) && !test->profile.sleeps)
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "the firmware was not seen asleep");
	if (!status && has(check, HALTS) && !test->is_cancelled())
		status = claim(test, err);
	test->deadline_ns = cyc_clock_now() + CHECK_NS;
	return status || test->is_cancelled() ? status : check->run(test, err);
}

/* Brings the target back to the mark, through a standby if need be. *is_lost says that the DWT had been
 * turned off. */
static int tidy(struct cyc_selftest *test, uint32_t mark, bool *is_lost, struct cyc_error *err)
{
	struct cyc_target *target = test->target;
	const uint64_t deadline_ns = cyc_clock_now() + MEND_NS;

	for (int status = 0;; cyc_clock_sleep_until(cyc_clock_now() + MEND_PAUSE_NS)) {
		uint32_t demcr = 0;

		status = status == CYC_NO_TARGET ? cyc_link_reconnect(target->link, err) : 0;
		if (!status)
			status = cyc_target_read(target, DEMCR, &demcr, 1, err);
		*is_lost |= !status && !(demcr & DEMCR_TRCENA);
		if (!status && (*is_lost || target->resets != test->resets))
			status = cyc_target_rearm(target, err);
		/* Even after a failure, since the restoring says what is left. */
		if (status != CYC_NO_TARGET || cyc_clock_now() > deadline_ns)
			status = cyc_target_restore(target, mark, err) ? err->status : status;
		if (!status)
			status = cyc_target_poll(target, err);
		if (!cyc_link_may_recover(status) || cyc_clock_now() > deadline_ns + MEND_PAUSE_NS)
			return status;
	}
}

/* *spoilt_by is what makes the finding worthless, or NULL. */
static int attempt(struct cyc_selftest *test, const struct check *check, const char **spoilt_by,
		   struct cyc_error *err)
{
	const uint32_t mark = cyc_target_mark(test->target);
	const uint64_t halts = test->target->halts;
	bool is_lost = false;
	struct cyc_error why;
	const int outcome = perform(test, check, &why);
	const int status = tidy(test, mark, &is_lost, err);
	const bool was_reset = test->target->resets != test->resets;

	test->halted_ns += test->stops.halted_ns;
	test->stops.halted_ns = 0;
	test->losses += is_lost && !was_reset;
	test->halts_reset |= was_reset && test->target->halts != halts;
	if (was_reset || is_lost)
		*spoilt_by =
			was_reset ? "the chip reset meanwhile" : "the chip lost its debug set-up meanwhile";
	else if (outcome == CYC_BUSY && test->target->state.asleep)
		*spoilt_by = stays_asleep;
	else
		*spoilt_by = outcome ? "the link failed meanwhile" : NULL;
	if (status || !outcome || cyc_link_may_recover(outcome))
		return status;
	*err = why;
	return outcome;
}

static int run_check(struct cyc_selftest *test, const struct check *check, uint64_t last_start_ns,
		     struct cyc_error *err)
{
	const char *spoilt_by = "the minute is over; name this check to run it alone";
	int status = 0;

	if (has(check, NO_TARGET))
		return check->run(test, err);
	for (uint32_t i = 0; i < (has(check, RESET) ? 1 : ATTEMPTS) && spoilt_by && !status &&
			     cyc_clock_now() < last_start_ns && !test->is_cancelled();
	     i++) {
		const bool had_profile = test->has_profile;
		const bool had_clock = test->has_clock;
		const bool had_comparators = test->has_comparators;

		json_object_clear(test->seen);
		status = attempt(test, check, &spoilt_by, err);
		test->has_profile &= had_profile || !spoilt_by;
		test->has_comparators &= had_comparators || !spoilt_by;
		test->has_clock &= had_clock || !spoilt_by;
		if (spoilt_by == stays_asleep)
			break;
	}
	if (spoilt_by) {
		json_object_clear(test->seen);
		cyc_selftest_find(test, CYC_FINDING_SKIP, "%s", spoilt_by);
	}
	return status;
}

/* The target's own code serves in place of an image that differs. */
static int check_image(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_comparison comparison;
	const int status = cyc_verify_quickly(test->target, test->image, &(struct cyc_verify_scope){ 0 },
					      &comparison, err);

	if (status || !comparison.differs)
		return status;
	cyc_verify_explain(test->image, &comparison, err);
	cyc_error_append(err, "; the self-test also works without -e");
	test->image = NULL;
	return test->request->force ? 0 : CYC_INVALID;
}

int cyc_selftest_run(struct cyc_target *target, struct cyc_image *image, const struct cyc_request *request,
		     bool (*is_cancelled)(void), json_t **report, struct cyc_error *err)
{
	const uint64_t start_ns = cyc_clock_now();
	struct cyc_selftest test = {
		.target = target,
		.image = image,
		.request = request,
		.is_cancelled = is_cancelled,
		.random = { start_ns },
		.earlier_halts = target->halts,
	};
	int status = image ? check_image(&test, err) : 0;
	bool is_complete = true;

	*report = status ? NULL : cyc_selftest_report_begin(&test);
	if (status)
		return status;
	for (size_t i = 0; i < CYC_COUNT(checks) && is_complete; i++) {
		if (!is_wanted(request, checks[i].name))
			continue;
		test.seen = json_object();
		status = run_check(&test, &checks[i], start_ns + LAST_START_NS, err);
		is_complete = !status && !is_cancelled();
		if (is_complete)
			cyc_selftest_report_check(&test, *report, checks[i].name);
		json_decref(test.seen);
	}
	cyc_selftest_report_end(&test, *report, cyc_clock_now() - start_ns, is_complete);
	return !status && test.failed ? cyc_fail_memory(err) : status;
}

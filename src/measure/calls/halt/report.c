/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/report.h"

#include "base/units.h"

#include <inttypes.h>

#define FEW_CLEAN_SHARE 4

static const char *explain_drops(enum cyc_drop_cause cause, bool drops_waits)
{
	switch (cause) {
	case CYC_DROP_COUNTER_CHANGED:
		return "the firmware writes or stops the cycle counter inside it; time a region that leaves "
		       "that out";
	case CYC_DROP_TOO_SHORT:
		return "it ends before a watchpoint can stop the core; time its caller";
	case CYC_DROP_UNPAIRED:
		return "its return cannot be paired with its entry; time its caller, or a region of it";
	case CYC_DROP_HOST_STALLED:
		return "this computer is too busy to follow the counter";
	case CYC_DROP_INTERRUPTED:
		return drops_waits
			       ? "it waits for an interrupt; leave out --mask-irq to time it with its wait"
			       : "an NMI or a fault interrupts every call; --with-irq times it with them";
	default:
		return "something else keeps halting the core";
	}
}

static bool has_open_call(const struct cyc_halt *halt, uint32_t id)
{
	for (size_t i = 0; i < halt->tracker.count; i++) {
		if (halt->tracker.calls[i].id == id)
			return true;
	}
	return false;
}

static void report_timeout(const struct cyc_halt *halt, uint32_t id)
{
	struct cyc_job *job = halt->job;
	const struct cyc_halt_site *site = &halt->sites.items[id];
	const struct cyc_site_history *history = &site->history;
	const struct cyc_label timeout = cyc_format_seconds(cyc_seconds(job->request.timeout_ns));
	const char *name = site->code.site.name;

	if (history->missed_ends && !site->calls)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: entered %s times in %s, and each time it left or began again before its "
			       "end; choose an end "
			       "that is always reached, and a start outside the loop",
			       name, cyc_format_count(history->missed_ends).text, timeout.text);
	else if (has_open_call(halt, id))
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: entered, not returned within %s; a longer --timeout waits for it", name,
			       timeout.text);
	else if (history->passed_over && !site->calls)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: %s, so the first call could not be counted, and no second came in %s; "
			       "trigger it twice, or use %s",
			       name,
			       site->code.entry_is_loop ? "its first instruction may be a loop head"
							: "it was stopped while it waited for a peripheral",
			       timeout.text, site->code.entry_is_loop ? "--reset" : "-n 1");
	else if (!history->starts)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: never entered in %s%s", name, timeout.text,
			       job->request.reset || job->request.wait_reset
				       ? ""
				       : "; if it runs only at boot, try --reset -n 1");
	else
		cyc_job_notice(
			job, CYC_NOTICE_INCOMPLETE,
			"%s: %" PRIu64 " of %" PRIu64
			" calls, then none for %s; ask for fewer with -n, or wait longer with --timeout",
			name, site->calls, site->wanted, timeout.text);
}

static void explain_figures(const struct cyc_halt *halt, const struct cyc_halt_site *site)
{
	struct cyc_job *job = halt->job;
	const struct cyc_site_history *history = &site->history;
	const char *name = site->code.site.name;

	if (history->took_turns)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s has more copies than there are free breakpoints, so they took turns, and calls "
			"in between were missed",
			name);
	if (history->was_late)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: no breakpoint reaches its entry or its return address, so a watchpoint "
			       "stopped the core a little late, and the figures are bounds",
			       name);
	if (history->had_gap && !halt->counts_secure)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s may call Secure code, in which this core's counter stops: the figures are "
			       "cycles outside it, and the high bounds come from the host's clock",
			       name);
	else if (history->had_gap)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s sleeps, and this chip's counter stops in sleep: the figures are cycles "
			       "awake, and the high bounds, from the host's clock, include the sleep",
			       name);
	if (history->was_hurried)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s waits for a peripheral, which ran on while the core was stopped in the call: the "
			"figures are too low, and the high bounds come from the host's clock; --no-halt "
			"avoids that",
			name);
	if (history->was_blind)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: no comparator was left to keep interrupts out of some calls, so their "
			       "own time has wide bounds",
			       name);
	if (history->was_held_off)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: a call was found waiting while interrupts were held off, which made it "
			       "longer; its low bound leaves that time out",
			       name);
	if (history->waits && !site->elapsed && cyc_waits_saw_pile_up(&halt->waits))
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s: peripherals run on while the core is halted, so a call that waited can include "
			"handlers that would not run then in a free run; --no-halt avoids that",
			name);
	if (site->elapsed && !site->is_handler && !job->request.freeze_timers &&
	    (site->calls - history->interrupted) * FEW_CLEAN_SHARE < site->calls)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: %" PRIu64 " of %" PRIu64 " calls include an interrupt. Timers run on "
			       "while the core is halted, so some of those may "
			       "not happen in a free run; --freeze timers stops them",
			       name, history->interrupted, site->calls);
}

void cyc_halt_report_site(const struct cyc_halt *halt, uint32_t id, bool timed_out)
{
	struct cyc_job *job = halt->job;
	const struct cyc_halt_site *site = &halt->sites.items[id];
	const char *name = site->code.site.name;

	explain_figures(halt, site);
	if (site->calls == site->wanted || job->failed)
		return;
	if (site->drops_in_a_row >= CYC_MAX_DROPS_IN_A_ROW)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: %d calls in a row were dropped: %s", name,
			       CYC_MAX_DROPS_IN_A_ROW,
			       explain_drops(site->history.last_drop, halt->drops_waits));
	else if (timed_out)
		report_timeout(halt, id);
	else
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: interrupted after %" PRIu64 " of %" PRIu64 " calls", name, site->calls,
			       site->wanted);
}

void cyc_halt_report_run(const struct cyc_halt *halt)
{
	const struct cyc_stops *stops = &halt->stops;
	const struct cyc_bounds overhead = cyc_overhead_of_stop(&stops->overhead);

	if (stops->overhead.resumes && overhead.low != overhead.high)
		cyc_job_notice(halt->job, CYC_NOTICE_NOTE,
			       "a stop costs from %" PRIu64 " to %" PRIu64
			       " cycles, so the figures are bounds",
			       overhead.low, overhead.high);
	if (stops->counter.kind == CYC_COUNTER_SYSTICK)
		cyc_job_notice(halt->job, CYC_NOTICE_NOTE, "this core has no cycle counter, so %s",
			       stops->counter.systick.is_borrowed ? "SysTick was borrowed for the run"
			       : stops->counter.systick.scale > 1
				       ? "the firmware's SysTick was read; it counts in steps of 8 cycles"
				       : "the firmware's SysTick was read");
}

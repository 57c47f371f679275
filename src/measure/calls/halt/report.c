/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The halt method: what is said of each site when the run is over. */
#include "measure/calls/halt/halt.h"

#include "base/units.h"

#include <inttypes.h>

#define FEW_CLEAN_SHARE 4

static const char *explain_drops(enum cyc_drop_cause cause)
{
	switch (cause) {
	case CYC_DROP_COUNTER_CHANGED:
		return "the firmware writes or stops the cycle counter inside it; time a region that leaves "
		       "that out";
	case CYC_DROP_TOO_SHORT:
		return "it is over before a watchpoint stops the core; time its caller";
	case CYC_DROP_UNPAIRED:
		return "its return cannot be paired with its entry; time its caller, or a region of it";
	case CYC_DROP_HOST_STALLED:
		return "this computer is too busy to follow the counter";
	default:
		return "something else keeps halting the core";
	}
}

static void report_timeout(struct cyc_halt *halt, const struct cyc_halt_site *site)
{
	struct cyc_job *job = &halt->job;
	const struct cyc_halt_call *call = &halt->call;
	const struct cyc_label timeout = cyc_format_seconds(cyc_seconds(job->request.timeout_ns));
	const char *name = site->site.name;

	if (site->missed_ends && !site->calls)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: entered %s times in %s, and each time it left or began again before its "
			       "end; choose an end "
			       "that is always reached, and a start outside the loop",
			       name, cyc_format_count(site->missed_ends).text, timeout.text);
	else if (site->passed_over && !site->calls && call->site != site)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: its first instruction may be a loop head, so the first call could not be "
			       "counted, and no "
			       "second came in %s; trigger it twice, or use --reset",
			       name, timeout.text);
	else if (call->site == site && call->masked)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: entered, not returned within %s with interrupts masked; it probably "
			       "waits for an "
			       "interrupt, so they are unmasked again%s",
			       name, timeout.text,
			       call->is_handler ? "" : "; try --freeze timers in place of --mask-irq");
	else if (call->site == site)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: entered, not returned within %s; a longer --timeout waits for it", name,
			       timeout.text);
	else if (call->site)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: not watched while %s had not returned; time it alone", name,
			       call->site->site.name);
	else if (!site->entries)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: never entered in %s%s", name, timeout.text,
			       job->request.reset || job->request.wait_reset
				       ? ""
				       : "; if it runs only at boot, try --reset -n 1");
	else
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: %" PRIu64 " of %" PRIu64
			       " calls, then none for %s; ask for fewer with -n, or wait longer "
			       "with --timeout",
			       name, site->calls, job->request.count, timeout.text);
}

void cyc_halt_site_report(struct cyc_halt *halt, const struct cyc_halt_site *site, bool timed_out)
{
	struct cyc_job *job = &halt->job;
	const char *name = site->site.name;

	if (site->was_late)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: no breakpoint reaches its entry or its return address, so a watchpoint "
			       "stopped the core "
			       "a little late, and the figures are bounds",
			       name);
	if (site->slept_uncounted)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s sleeps, and this chip's counter stops in sleep: the figures are cycles "
			       "awake, and the high "
			       "bounds, from the host's clock, take in the sleep",
			       name);
	if (site->overhead_min != site->overhead_max)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: a stop costs from %u to %u cycles, so the figures are bounds", name,
			       site->overhead_min, site->overhead_max);
	if (site->clean_calls * FEW_CLEAN_SHARE < site->calls && !site->masked)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: %" PRIu64 " of %" PRIu64
			       " calls include an interrupt, since timers run on while the core "
			       "is halted; try --mask-irq%s",
			       name, site->calls - site->clean_calls, site->calls,
			       job->request.freeze_timers ? "" : " or --freeze timers");
	if (site->calls == job->request.count || job->failed)
		return;
	if (!cyc_halt_site_is_open(halt, site))
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: %d calls in a row were dropped: %s", name,
			       CYC_HALT_MAX_DROPS_IN_A_ROW, explain_drops(site->last_drop));
	else if (timed_out)
		report_timeout(halt, site);
	else
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: interrupted after %" PRIu64 " of %" PRIu64 " calls", name, site->calls,
			       job->request.count);
}

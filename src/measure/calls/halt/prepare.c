/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/prepare.h"

#include "firmware/vectors.h"
#include "target/comparators.h"

/* With fewer, one that guards the counter may be lacking. */
#define PLENTY_OF_WATCHPOINTS 3

static int analyse_sites(struct cyc_job *job, struct cyc_halt_sites *sites,
			 struct cyc_halt_findings *findings, struct cyc_error *err)
{
	struct cyc_site_context context;
	struct cyc_vectors vectors;
	int status = 0;

	/* Before the boot, VTOR may point anywhere. */
	cyc_vectors_find(job->image, &vectors);
	if (!vectors.count || !(job->request.reset || job->request.wait_reset || job->target->state.halted))
		status = cyc_vectors_read(job->target, &vectors, err);
	if (!status)
		status = cyc_site_context_make(job->image,
					       vectors.has_handler[CYC_EXCEPTION_SVCALL]
						       ? &vectors.handlers[CYC_EXCEPTION_SVCALL]
						       : NULL,
					       &context, err);
	if (status)
		return status;
	context.software_irq = job->target->core.chip ? job->target->core.chip->software_irq : 0;
	context.wants_only_return = !job->target->link->info.waits_on_probe;
	findings->sleeps = context.sleeps;
	findings->tick_handler = vectors.handlers[CYC_EXCEPTION_SYSTICK];
	findings->has_tick_handler = vectors.has_handler[CYC_EXCEPTION_SYSTICK];
	for (struct cyc_halt_site *site = sites->items; site < sites->items + sites->count && !status;
	     site++) {
		for (size_t i = 0; i <= site->more_count && !status; i++) {
			struct cyc_call_site *code = cyc_halt_site_copy(site, i);

			status = cyc_call_site_analyse(code, &context, err);
			findings->needs.address |= !cyc_trap_is_breakable(job->target, code->site.from);
			findings->needs.system |= code->may_request;
			if (code->names_software_irq)
				findings->needs.software_irq = context.software_irq;
		}
	}
	return status;
}

/* ARMv8-M can stop the counter in Secure code: by CYCDISS, or because Secure code may not be traced. */
static int check_secure(struct cyc_target *target, bool *counts, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *authentication = cyc_batch_read(&batch, DAUTHSTATUS);
	const uint32_t *ctrl = cyc_batch_read(&batch, DWT_CTRL);
	const int status =
		target->core.architecture == CYC_ARMV8M_MAINLINE ? cyc_target_run(target, &batch, err) : 0;

	*counts = DAUTHSTATUS_SNID(*authentication) != DAUTHSTATUS_PROHIBITED && !(*ctrl & DWT_CTRL_CYCDISS);
	return status;
}

int cyc_halt_examine(struct cyc_job *job, struct cyc_halt_sites *sites, struct cyc_halt_findings *findings,
		     struct cyc_error *err)
{
	struct cyc_target *target = job->target;
	const bool awaits_boot = job->request.reset || job->request.wait_reset;
	struct cyc_core_clock clock = { 0 };
	enum cyc_counter_kind counter;
	int status = cyc_counter_choose(target, &counter, err);

	*findings = (struct cyc_halt_findings){ 0 };
	if (!status)
		status = cyc_comparators_survey(target, err);
	if (!status)
		status = analyse_sites(job, sites, findings, err);
	if (!status)
		status = check_secure(target, &findings->counts_secure, err);

	const bool may_lack_guard =
		counter == CYC_COUNTER_CYCCNT &&
		cyc_watchpoints_free(target, CYC_WATCH_HALT_ON_WRITE) < PLENTY_OF_WATCHPOINTS;

	if (!status && (may_lack_guard || (!job->clock_hz && !awaits_boot)))
		status = cyc_core_clock_measure(target, job->image, &clock, err);
	/* At boot the clock is changing, so there are cycles only. */
	if (!status && !awaits_boot && !job->clock_hz)
		cyc_job_adopt_clock(job, &clock);
	findings->counts_secure &= !clock.saw_unreadable || target->core.architecture != CYC_ARMV8M_MAINLINE;
	findings->saw_counter_jump = clock.saw_counter_jump;
	return status;
}

static int fit_site(struct cyc_job *job, const struct cyc_call_site *code, const struct cyc_stops *stops,
		    struct cyc_error *err)
{
	const struct cyc_site *named = &code->site;

	if (!cyc_traps_add(&stops->traps, &(struct cyc_trap_set){ 0 }, named->starts.addresses,
			   named->starts.count) ||
	    !cyc_traps_add(&stops->traps, &(struct cyc_trap_set){ 0 }, named->ends.addresses,
			   named->ends.count))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"too few breakpoints or watchpoints that reach %s are free; remove those of "
				"your debugger",
				named->name);
	if (code->names_counter && stops->counter.kind == CYC_COUNTER_CYCCNT &&
	    !cyc_traps_have(&stops->traps, CYC_ROLE_COUNTER))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"%s may write the cycle counter, and no DWT watchpoint is free to tell in "
				"which calls; remove your debugger's watchpoints",
				named->name);
	if (named->kind == CYC_SITE_REGION || cyc_trap_is_breakable(job->target, named->from))
		return 0;
	if (!code->function || !cyc_image_info(job->image)->has_frames)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no breakpoint reaches %s, and a watchpoint stops too late to see its "
				"caller; give an ELF that was built with -g",
				named->name);
	if (code->may_recurse || code->switches_stack)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no breakpoint reaches %s, and watchpoints cannot pair its calls, since it "
				"%s; time its caller instead",
				named->name, code->may_recurse ? "is recursive" : "switches stacks");
	return 0;
}

int cyc_halt_fit(struct cyc_job *job, struct cyc_halt_sites *sites, const struct cyc_halt_findings *findings,
		 const struct cyc_stops *stops, struct cyc_error *err)
{
	const bool is_guarded = cyc_traps_have(&stops->traps, CYC_ROLE_COUNTER);
	int status = 0;

	if (!is_guarded && findings->saw_counter_jump)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the firmware writes the cycle counter, and no DWT watchpoint is free to "
				"tell in which calls; remove your debugger's watchpoints");
	for (size_t i = 0; i < sites->count; i++) {
		for (size_t copy = 0; copy <= sites->items[i].more_count && !status; copy++)
			status = fit_site(job, cyc_halt_site_copy(&sites->items[i], copy), stops, err);
	}
	if (!status && !is_guarded)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "no DWT watchpoint is free to guard the counter, so a rare write to it by the "
			       "firmware could go unseen");
	if (!status && stops->found_halted)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the core was found halted; it runs for the measurement, and is left halted "
			       "elsewhere");
	return status;
}

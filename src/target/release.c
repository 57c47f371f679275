/* SPDX-License-Identifier: GPL-2.0-or-later */
/* With halting debug off, a BKPT instruction is a fault. Firmware that saw it on may be about to run one, so
 * a halted core is moved past any BKPT, and is then resumed by the same write that turns halting debug off.
 */
#include "target/release.h"

#include "target/control.h"
#include "target/semihosting.h"

#define ATTEMPTS 40

/* Queues the next write on the way back to the original state; none once the core is there. */
static void queue_towards(struct cyc_target *target, struct cyc_batch *batch, uint32_t original,
			  bool can_detach)
{
	const struct cyc_core_state *state = &target->state;
	const bool was_halted = original & DHCSR_C_HALT;
	const bool was_masked = original & DHCSR_C_MASKINTS;
	const bool detaches = state->debug_enabled && !(original & DHCSR_C_DEBUGEN);

	if (!state->halted && (was_halted || state->masked != was_masked || (detaches && !can_detach))) {
		cyc_control_queue_halt(target, batch);
	} else if (state->halted && was_halted) {
		cyc_control_queue_mask(target, batch, was_masked);
	} else if (state->halted && !(detaches && can_detach)) {
		cyc_batch_write(batch, DFSR, DFSR_ALL);
		cyc_control_queue_resume(target, batch, was_masked);
	} else if (detaches) {
		cyc_control_queue_detach(target, batch);
	}
}

static int restore_state(struct cyc_target *target, uint32_t original, struct cyc_error *err)
{
	for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct cyc_batch batch = { 0 };
		bool is_near = target->uses_semihosting;
		int status = cyc_target_poll(target, err);

		if (!status && target->state.halted) {
			cyc_control_count_halt(target);
			if (!(original & DHCSR_C_DEBUGEN))
				status = cyc_semihosting_pass(target, &is_near, err);
		}
		if (status)
			return status;
		queue_towards(target, &batch, original, !is_near || attempt > ATTEMPTS / 2);
		if (!batch.access_count)
			return 0;
		/* Not repeated blindly: the next poll shows how far it got. */
		status = cyc_link_run(target->link, &batch, err);
		if (status && !cyc_link_may_recover(status))
			return status;
	}
	/* It runs on to a BKPT instruction or someone's breakpoint, and would have stopped there without us.
	 */
	if (original & DHCSR_C_DEBUGEN && !(original & DHCSR_C_HALT) && !target->state.masked)
		return 0;
	return cyc_fail(err, CYC_BUSY, CYC_NO_HALT);
}

int cyc_release_core(struct cyc_target *target, uint32_t original_dhcsr, struct cyc_error *err)
{
	struct cyc_link *link = target->link;
	bool halted_again = false;
	int status = restore_state(target, original_dhcsr, err);

	if (!status && link->ops->return_core)
		status = link->ops->return_core(link, original_dhcsr & DHCSR_C_HALT, &halted_again, err);
	target->halts += halted_again;
	return status;
}

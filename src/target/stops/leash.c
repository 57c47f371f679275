/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/leash.h"

#include "target/comparators.h"
#include "target/control.h"

static bool has_breakpoints(const struct cyc_stops *stops)
{
	return stops->setup.purpose != CYC_STOPS_SNAPSHOTS && cyc_breakpoints_free(stops->target);
}

int cyc_leash_prepare(struct cyc_stops *stops, bool masked, struct cyc_error *err)
{
	const struct cyc_stop *stop = &stops->stop;

	if (masked && stop->halted && has_breakpoints(stops)) {
		const int status = stops->knows_boot ? 0
						     : cyc_target_read_vector(stops->target, CYC_VECTOR_RESET,
									      &stops->boot, err);

		/* The table may be out of a debugger's reach. */
		if (status && status != CYC_FAULT)
			return status;
		stops->knows_boot = true;
		stops->boot &= ~1U;
		cyc_breakpoints_renew(stops->target);
	}
	cyc_breakpoints_set_spare(stops->target, stop->halted && stop->pc == stops->boot ? 0 : stops->boot);
	return 0;
}

const uint32_t *cyc_leash_queue(struct cyc_stops *stops, struct cyc_batch *batch)
{
	if (!has_breakpoints(stops))
		return NULL;
	/* Halting debug comes first: without it, a breakpoint is a fault. */
	if (stops->target->state.masked)
		cyc_control_queue_halt(stops->target, batch);
	else
		cyc_control_queue_mask(stops->target, batch, true);

	const uint32_t *fp_ctrl = cyc_batch_read(batch, FP_CTRL);

	cyc_batch_write(batch, FP_CTRL, FP_CTRL_KEY | FP_CTRL_ENABLE);
	return fp_ctrl;
}

void cyc_leash_take(struct cyc_stops *stops, const uint32_t *queued)
{
	stops->lost_setup |= queued && !(*queued & FP_CTRL_ENABLE);
}

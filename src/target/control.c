/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/control.h"

#include "target/reset_check.h"

#define CONTROL_BITS (DHCSR_C_DEBUGEN | DHCSR_C_HALT | DHCSR_C_MASKINTS)
#define ATTEMPTS 50

static void queue_control(struct cyc_batch *batch, uint32_t bits, bool masked)
{
	cyc_batch_write(batch, DHCSR, DHCSR_KEY | DHCSR_C_DEBUGEN | bits | (masked ? DHCSR_C_MASKINTS : 0));
}

/* C_MASKINTS may change only in a write that keeps a halted core halted. */
void cyc_control_queue_mask(struct cyc_target *target, struct cyc_batch *batch, bool masked)
{
	if (target->state.masked != masked)
		queue_control(batch, DHCSR_C_HALT, masked);
	target->state.masked = masked;
}

int cyc_control_enable(struct cyc_target *target, struct cyc_error *err)
{
	const int status = cyc_target_poll(target, err);

	if (status || target->state.debug_enabled)
		return status;
	target->state.debug_enabled = true;
	return cyc_target_write(target, DHCSR, DHCSR_KEY | DHCSR_C_DEBUGEN, err);
}

int cyc_control_claim(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_link *link = target->link;
	int status = link->ops->borrow_core ? link->ops->borrow_core(link, err) : 0;

	if (!status)
		status = cyc_target_poll(target, err);

	const struct cyc_core_state *state = &target->state;
	const uint32_t found = (state->debug_enabled ? DHCSR_C_DEBUGEN : 0) |
			       (state->halted ? DHCSR_C_HALT : 0) | (state->masked ? DHCSR_C_MASKINTS : 0);

	if (status)
		return status;
	cyc_journal_record(&target->journal, DHCSR, CONTROL_BITS, found, DHCSR_C_DEBUGEN);
	target->halt_counted = state->halted;
	return cyc_control_enable(target, err);
}

void cyc_control_keep_halted(struct cyc_target *target)
{
	cyc_journal_find(&target->journal, DHCSR)->original |= DHCSR_C_DEBUGEN | DHCSR_C_HALT;
}

void cyc_control_queue_halt(struct cyc_target *target, struct cyc_batch *batch)
{
	queue_control(batch, DHCSR_C_HALT, target->state.masked);
}

void cyc_control_queue_resume(struct cyc_target *target, struct cyc_batch *batch, bool masked)
{
	cyc_control_queue_mask(target, batch, masked);
	queue_control(batch, 0, masked);
	target->halt_counted = false;
}

void cyc_control_queue_step(struct cyc_target *target, struct cyc_batch *batch)
{
	cyc_control_queue_mask(target, batch, true);
	queue_control(batch, DHCSR_C_STEP, true);
	target->halt_counted = false;
}

void cyc_control_queue_detach(struct cyc_target *target, struct cyc_batch *batch)
{
	if (target->state.halted) {
		cyc_batch_write(batch, DFSR, DFSR_ALL);
		cyc_control_queue_mask(target, batch, false);
	}
	cyc_batch_write(batch, DHCSR, DHCSR_KEY);
	target->halt_counted = false;
}

void cyc_control_queue_wait(struct cyc_batch *batch)
{
	cyc_batch_wait(batch, DHCSR, DHCSR_S_HALT, DHCSR_S_HALT);
}

void cyc_control_queue_wait_for_breakpoint(struct cyc_batch *batch)
{
	cyc_batch_wait(batch, DFSR, UINT32_MAX, DFSR_BKPT);
}

void cyc_control_queue_forget_breakpoint(struct cyc_batch *batch)
{
	cyc_batch_write(batch, DFSR, DFSR_BKPT);
}

void cyc_control_queue_forget_stops(struct cyc_batch *batch)
{
	cyc_batch_write(batch, DFSR, DFSR_ALL & ~DFSR_VCATCH);
}

int cyc_control_halt(struct cyc_target *target, struct cyc_error *err)
{
	for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct cyc_batch batch = { 0 };

		cyc_control_queue_halt(target, &batch);

		const uint32_t *dhcsr = cyc_target_queue_status(&batch);
		const int status = cyc_target_run(target, &batch, err);

		if (status)
			return status;
		cyc_target_take_status(target, *dhcsr);
		if (target->state.halted) {
			cyc_control_count_halt(target);
			return 0;
		}
	}
	return cyc_fail(err, CYC_BUSY, CYC_NO_HALT);
}

void cyc_control_count_halt(struct cyc_target *target)
{
	target->halts += !target->halt_counted;
	target->halt_counted = true;
}

void cyc_control_count_passed_halt(struct cyc_target *target)
{
	target->halts++;
}

struct cyc_register_read cyc_control_queue_register(struct cyc_batch *batch, enum cyc_core_register number)
{
	struct cyc_register_read read;

	cyc_control_queue_select(batch, number);
	read.dhcsr = cyc_target_queue_status(batch);
	read.value = cyc_batch_read(batch, DCRDR);
	return read;
}

const uint32_t *cyc_control_queue_quick_register(struct cyc_batch *batch, enum cyc_core_register number)
{
	cyc_control_queue_select(batch, number);
	return cyc_batch_read(batch, DCRDR);
}

void cyc_control_queue_select(struct cyc_batch *batch, enum cyc_core_register number)
{
	cyc_batch_write(batch, DCRSR, number);
}

void cyc_control_queue_guard(struct cyc_batch *batch, uint32_t value)
{
	cyc_batch_wait(batch, DCRDR, UINT32_MAX, value);
}

void cyc_control_queue_unguard(struct cyc_batch *batch, uint32_t value)
{
	cyc_batch_write(batch, DCRDR, ~value);
}

bool cyc_control_take_register(struct cyc_target *target, struct cyc_register_read read, uint32_t *value)
{
	cyc_target_take_status(target, *read.dhcsr);
	*value = *read.value;
	return (*read.dhcsr & (DHCSR_S_REGRDY | DHCSR_S_HALT)) == (DHCSR_S_REGRDY | DHCSR_S_HALT);
}

static int read_slowly(struct cyc_target *target, enum cyc_core_register number, uint32_t *value,
		       struct cyc_error *err)
{
	for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct cyc_batch batch = { 0 };

		cyc_control_queue_wait(&batch);
		cyc_batch_write(&batch, DCRSR, number);
		cyc_batch_wait(&batch, DHCSR, DHCSR_S_REGRDY, DHCSR_S_REGRDY);

		const uint32_t *read = cyc_batch_read(&batch, DCRDR);
		const int status = cyc_target_run(target, &batch, err);

		*value = *read;
		if (status || cyc_batch_met(&batch, 0))
			return status;
	}
	return cyc_fail(err, CYC_BUSY, "cannot read the core's registers; its clock may be off");
}

int cyc_control_read_registers(struct cyc_target *target, enum cyc_core_register first, uint32_t *values,
			       size_t count, struct cyc_error *err)
{
	struct cyc_register_read reads[CYC_REG_SPECIAL + 1];
	struct cyc_batch batch = { 0 };
	bool in_time = true;

	for (size_t i = 0; i < count; i++)
		reads[i] = cyc_control_queue_register(&batch, (enum cyc_core_register)(first + i));

	int status = cyc_link_run(target->link, &batch, err);

	if (status && !cyc_link_may_recover(status))
		return status;
	for (size_t i = 0; i < count && !status; i++)
		in_time &= cyc_control_take_register(target, reads[i], &values[i]);
	if (!status && in_time)
		return 0;
	status = 0;
	for (size_t i = 0; i < count && !status; i++)
		status = read_slowly(target, (enum cyc_core_register)(first + i), &values[i], err);
	return status;
}

int cyc_control_write_register(struct cyc_target *target, enum cyc_core_register number, uint32_t value,
			       struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_batch_write(&batch, DCRDR, value);
	cyc_batch_write(&batch, DCRSR, number | DCRSR_WRITE);
	cyc_batch_wait(&batch, DHCSR, DHCSR_S_REGRDY, DHCSR_S_REGRDY);

	const int status = cyc_target_run(target, &batch, err);

	return status || !batch.unmet
		       ? status
		       : cyc_fail(err, CYC_BUSY, "cannot write a register of the core; its clock may be off");
}

int cyc_control_reset(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	if (cyc_target_check_reset(target, err))
		return err->status;
	cyc_batch_write(&batch, AIRCR, AIRCR_SYSRESETREQ);
	target->halt_counted = false;

	/* Some chips go down before they have acknowledged the write. */
	const int status = cyc_link_run(target->link, &batch, err);

	return cyc_link_may_recover(status) ? 0 : status;
}

void cyc_control_count_reset(struct cyc_target *target)
{
	target->resets++;
}

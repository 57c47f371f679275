/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/look.h"

void cyc_look_queue(struct cyc_look *look, struct cyc_batch *batch, const struct cyc_counter *counter,
		    struct cyc_traps *traps, uint32_t word_address)
{
	static const uint32_t zero;
	const struct cyc_core_info *core = &traps->target->core;

	look->group = batch->group;
	look->pc = cyc_control_queue_register(batch, CYC_REG_PC);
	look->sp = cyc_control_queue_register(batch, CYC_REG_SP);
	look->lr = cyc_control_queue_register(batch, CYC_REG_LR);
	look->special = cyc_control_queue_register(batch, CYC_REG_SPECIAL);

	cyc_batch_group(batch);
	look->dhcsr_before = cyc_target_queue_status(batch);
	look->word = word_address ? cyc_batch_read(batch, word_address) : &zero;
	look->icsr = cyc_batch_read(batch, ICSR);
	look->reload = counter->kind == CYC_COUNTER_SYSTICK ? cyc_batch_read(batch, SYST_RVR) : &zero;
	look->counter = cyc_batch_read_repeated(batch, cyc_counter_address(counter), 2);
	look->exccnt = core->has_exception_counter ? cyc_batch_read(batch, DWT_EXCCNT) : &zero;
	/* The signs of a reset come last, so that they cover all that was read before. */
	look->dwt_ctrl = cyc_batch_read(batch, DWT_CTRL);
	cyc_traps_queue_check(traps, batch);
	look->fp_ctrl = cyc_batch_read(batch, FP_CTRL);
	look->dfsr = cyc_batch_read(batch, DFSR);
	look->dhcsr = cyc_target_queue_status(batch);
}

static int read_again(struct cyc_target *target, struct cyc_stop *stop, struct cyc_error *err)
{
	uint32_t values[3];
	const int status = cyc_control_read_registers(target, CYC_REG_SP, values, 3, err);

	if (status)
		return status;
	stop->sp = values[0];
	stop->lr = values[1];
	stop->pc = values[2];
	return cyc_control_read_registers(target, CYC_REG_SPECIAL, &stop->special, 1, err);
}

int cyc_look_take(struct cyc_look *look, const struct cyc_batch *batch, struct cyc_target *target,
		  struct cyc_stop *stop, struct cyc_error *err)
{
	const bool has_registers = cyc_batch_met(batch, look->group);
	bool in_time = has_registers;

	if (has_registers) {
		in_time &= cyc_control_take_register(target, look->pc, &stop->pc);
		in_time &= cyc_control_take_register(target, look->sp, &stop->sp);
		in_time &= cyc_control_take_register(target, look->lr, &stop->lr);
		in_time &= cyc_control_take_register(target, look->special, &stop->special);
	}
	cyc_target_take_status(target, *look->dhcsr_before);
	cyc_target_take_status(target, *look->dhcsr);
	/* It may have stopped after the wait gave up; and a reset can take a halted core away between two
	 * reads. */
	stop->halted = has_registers && *look->pc.dhcsr & DHCSR_S_HALT && target->state.halted;
	stop->icsr = *look->icsr;
	stop->word = *look->word;
	look->registers_were_late = stop->halted && !in_time;
	return look->registers_were_late ? read_again(target, stop, err) : 0;
}

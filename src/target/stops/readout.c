/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/readout.h"

void cyc_readout_queue(struct cyc_readout *readout, struct cyc_batch *batch,
		       const struct cyc_counter *counter, struct cyc_traps *traps, uint32_t word_address)
{
	static const uint32_t zero;
	const struct cyc_core_info *core = &traps->target->core;

	readout->group = batch->group;
	readout->pc = cyc_control_queue_register(batch, CYC_REG_PC);
	readout->sp = cyc_control_queue_register(batch, CYC_REG_SP);
	readout->lr = cyc_control_queue_register(batch, CYC_REG_LR);
	readout->special = cyc_control_queue_register(batch, CYC_REG_SPECIAL);

	cyc_batch_group(batch);
	readout->dhcsr_before = cyc_target_queue_status(batch);
	readout->word = word_address ? cyc_batch_read(batch, word_address) : &zero;
	readout->icsr = cyc_batch_read(batch, ICSR);
	readout->reload = counter->kind == CYC_COUNTER_SYSTICK ? cyc_batch_read(batch, SYST_RVR) : &zero;
	readout->counter = cyc_batch_read_repeated(batch, cyc_counter_address(counter), 2);
	readout->exccnt = core->has_exception_counter ? cyc_batch_read(batch, DWT_EXCCNT) : &zero;
	/* The signs of a reset come last, so that they cover all that was read before. */
	readout->dwt_ctrl = cyc_batch_read(batch, DWT_CTRL);
	cyc_traps_queue_check(traps, batch);
	readout->fp_ctrl = cyc_batch_read(batch, FP_CTRL);
	readout->dfsr = cyc_batch_read(batch, DFSR);
	readout->dhcsr = cyc_target_queue_status(batch);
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

int cyc_readout_take(struct cyc_readout *readout, const struct cyc_batch *batch, struct cyc_target *target,
		     struct cyc_stop *stop, struct cyc_error *err)
{
	const bool has_registers = cyc_batch_met(batch, readout->group);
	bool in_time = has_registers;

	if (has_registers) {
		in_time &= cyc_control_take_register(target, readout->pc, &stop->pc);
		in_time &= cyc_control_take_register(target, readout->sp, &stop->sp);
		in_time &= cyc_control_take_register(target, readout->lr, &stop->lr);
		in_time &= cyc_control_take_register(target, readout->special, &stop->special);
	}
	cyc_target_take_status(target, *readout->dhcsr_before);
	cyc_target_take_status(target, *readout->dhcsr);
	/* It may have stopped after the wait gave up; and a reset can take a halted core away between two
	 * reads. */
	stop->halted = has_registers && *readout->pc.dhcsr & DHCSR_S_HALT && target->state.halted;
	stop->icsr = *readout->icsr;
	stop->word = *readout->word;
	readout->registers_were_late = stop->halted && !in_time;
	return readout->registers_were_late ? read_again(target, stop, err) : 0;
}

int cyc_readout_retake_counters(struct cyc_readout *readout, struct cyc_target *target,
				const struct cyc_counter *counter, struct cyc_error *err)
{
	int status = 0;

	if (counter->kind == CYC_COUNTER_CYCCNT) {
		readout->counter = &readout->retaken_counter;
		status = cyc_target_read(target, DWT_CYCCNT, &readout->retaken_counter, 1, err);
	}
	if (status || !target->core.has_exception_counter)
		return status;
	readout->exccnt = &readout->retaken_exccnt;
	return cyc_target_read(target, DWT_EXCCNT, &readout->retaken_exccnt, 1, err);
}

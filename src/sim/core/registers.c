/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#define XPSR_FLAGS 0xf80f0000U
#define XPSR_THUMB (1U << 24)

/* DCRSR selectors. */
enum {
	MSP = 17,
	PSP = 18,
	SPECIAL = 20
};

/* SYSm numbers of MRS and MSR. */
enum {
	SYS_MSP = 8,
	SYS_PSP,
	SYS_MSPLIM,
	SYS_PSPLIM,
	PRIMASK = 16,
	BASEPRI,
	BASEPRI_MAX,
	FAULTMASK,
	CONTROL
};

static uint32_t get(const struct sim_cpu *cpu, int id)
{
	uint64_t value = 0;

	uc_reg_read(cpu->uc, id, &value);
	return (uint32_t)value;
}

static void set(struct sim_cpu *cpu, int id, uint32_t value)
{
	uint64_t wide = value;

	uc_reg_write(cpu->uc, id, &wide);
}

static int id_of(unsigned number)
{
	if (number < SIM_SP)
		return UC_ARM_REG_R0 + (int)number;
	return number == SIM_SP ? UC_ARM_REG_SP : UC_ARM_REG_LR;
}

uint32_t sim_cpu_get(const struct sim_cpu *cpu, unsigned number)
{
	return get(cpu, id_of(number));
}

void sim_cpu_set(struct sim_cpu *cpu, unsigned number, uint32_t value)
{
	set(cpu, id_of(number), number == SIM_SP ? value & ~3U : value);
}

uint32_t sim_cpu_stack(const struct sim_cpu *cpu, bool process)
{
	return process == sim_cpu_on_psp(cpu) ? sim_cpu_get(cpu, SIM_SP) : cpu->other_sp;
}

void sim_cpu_set_stack(struct sim_cpu *cpu, bool process, uint32_t value)
{
	if (process == sim_cpu_on_psp(cpu))
		sim_cpu_set(cpu, SIM_SP, value);
	else
		cpu->other_sp = value & ~3U;
}

void sim_cpu_set_mode(struct sim_cpu *cpu, uint32_t exception, uint32_t control)
{
	bool was_on_psp = sim_cpu_on_psp(cpu);

	cpu->exception = exception;
	cpu->control = control & (SIM_CONTROL_NPRIV | (exception ? 0 : SIM_CONTROL_SPSEL));
	cpu->used_fpu = control & SIM_CONTROL_FPCA;
	if (was_on_psp != sim_cpu_on_psp(cpu)) {
		uint32_t sp = sim_cpu_get(cpu, SIM_SP);

		sim_cpu_set(cpu, SIM_SP, cpu->other_sp);
		cpu->other_sp = sp;
	}
}

static uint32_t control_of(const struct sim_cpu *cpu)
{
	return cpu->control | (cpu->used_fpu ? SIM_CONTROL_FPCA : 0);
}

uint32_t sim_cpu_read(const struct sim_cpu *cpu, unsigned selector)
{
	switch (selector) {
	case SIM_PC:
		return cpu->pc;
	case SIM_XPSR:
		return (get(cpu, UC_ARM_REG_XPSR) & XPSR_FLAGS) | XPSR_THUMB | (cpu->itstate & 3U) << 25 |
		       (cpu->itstate & 0xfcU) << 8 | cpu->exception;
	case MSP:
	case PSP:
		return sim_cpu_stack(cpu, selector == PSP);
	case SPECIAL:
		return control_of(cpu) << 24 | cpu->faultmask << 16 | cpu->basepri << 8 | cpu->primask;
	case SIM_FPSCR:
		return get(cpu, UC_ARM_REG_FPSCR);
	default:
		if (selector >= SIM_S0 && selector < SIM_S0 + 32)
			return get(cpu, UC_ARM_REG_S0 + (int)(selector - SIM_S0));
		return selector < SIM_PC ? sim_cpu_get(cpu, selector) : 0;
	}
}

void sim_cpu_write(struct sim_board *board, unsigned selector, uint32_t value)
{
	struct sim_cpu *cpu = &board->cpu;

	switch (selector) {
	case SIM_PC:
		if ((value & ~1U) != cpu->pc)
			sim_cpu_jump(board, value);
		break;
	case SIM_XPSR:
		set(cpu, UC_ARM_REG_APSR_NZCVQG, value & XPSR_FLAGS);
		cpu->itstate = (uint8_t)((value >> 25 & 3) | (value >> 8 & 0xfc));
		break;
	case MSP:
	case PSP:
		sim_cpu_set_stack(cpu, selector == PSP, value);
		break;
	case SPECIAL:
		cpu->primask = value & 1;
		cpu->basepri = value >> 8 & board->core->priority_mask;
		cpu->faultmask = value >> 16 & 1;
		sim_cpu_set_mode(cpu, cpu->exception, value >> 24);
		break;
	case SIM_FPSCR:
		set(cpu, UC_ARM_REG_FPSCR, value);
		break;
	default:
		if (selector >= SIM_S0 && selector < SIM_S0 + 32)
			set(cpu, UC_ARM_REG_S0 + (int)(selector - SIM_S0), value);
		else if (selector < SIM_PC)
			sim_cpu_set(cpu, selector, value);
	}
}

static bool is_privileged(const struct sim_cpu *cpu)
{
	return cpu->exception || !(cpu->control & SIM_CONTROL_NPRIV);
}

/* Unicorn is given a zero, so that it stays privileged, on one stack and without stack limits. */
void sim_cpu_before_msr(struct sim_cpu *cpu, uint32_t bits)
{
	cpu->saved_sp = sim_cpu_get(cpu, SIM_SP);
	cpu->saved_operand = sim_cpu_get(cpu, bits & 0xf);
	sim_cpu_set(cpu, bits & 0xf, 0);
}

void sim_cpu_after_msr(struct sim_board *board, uint32_t bits)
{
	struct sim_cpu *cpu = &board->cpu;
	uint32_t value = cpu->saved_operand, target = bits >> 16 & 0xff;
	uint32_t priority = value & board->core->priority_mask;
	bool raises = priority && (!cpu->basepri || priority < cpu->basepri);

	sim_cpu_set(cpu, bits & 0xf, value);
	sim_cpu_set(cpu, SIM_SP, cpu->saved_sp);
	if (!is_privileged(cpu))
		return;
	if (target == SYS_MSP || target == SYS_PSP)
		sim_cpu_set_stack(cpu, target == SYS_PSP, value);
	else if (target == SYS_MSPLIM || target == SYS_PSPLIM)
		cpu->stack_limits[target - SYS_MSPLIM] = value & ~7U;
	else if (target == PRIMASK)
		cpu->primask = value & 1;
	else if (target == BASEPRI || (target == BASEPRI_MAX && raises))
		cpu->basepri = priority;
	else if (target == FAULTMASK)
		cpu->faultmask = value & 1;
	else if (target == CONTROL)
		sim_cpu_set_mode(cpu, cpu->exception, value);
}

static uint32_t read_special(const struct sim_cpu *cpu, uint32_t source)
{
	if (source < SYS_MSP)
		return (source & 1 ? cpu->exception : 0) |
		       (source & 4 ? 0 : get(cpu, UC_ARM_REG_XPSR) & XPSR_FLAGS);
	if (source == CONTROL)
		return control_of(cpu);
	if (!is_privileged(cpu))
		return 0;
	if (source == SYS_MSP || source == SYS_PSP)
		return sim_cpu_stack(cpu, source == SYS_PSP);
	if (source == SYS_MSPLIM || source == SYS_PSPLIM)
		return cpu->stack_limits[source - SYS_MSPLIM];
	if (source == BASEPRI || source == BASEPRI_MAX)
		return cpu->basepri;
	if (source == PRIMASK)
		return cpu->primask;
	return source == FAULTMASK ? cpu->faultmask : 0;
}

void sim_cpu_after_mrs(struct sim_cpu *cpu, uint32_t bits)
{
	sim_cpu_set(cpu, bits >> 24 & 0xf, read_special(cpu, bits >> 16 & 0xff));
}

void sim_cpu_after_cps(struct sim_cpu *cpu, uint32_t bits)
{
	if (!is_privileged(cpu))
		return;
	if (bits & 2)
		cpu->primask = bits >> 4 & 1;
	if (bits & 1)
		cpu->faultmask = bits >> 4 & 1;
}

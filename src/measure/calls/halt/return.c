/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The halt method: where a call that has just been entered will end. */
#include "measure/calls/halt/halt.h"

#include "base/array.h"
#include "firmware/machine.h"
#include "target/control.h"

/* In a handler LR is EXC_RETURN, which describes the frame that the core stacked. */
#define IS_EXC_RETURN(lr) ((lr) >> 24 == 0xff)
#define EXC_RETURN_ES (1U << 0)
#define EXC_RETURN_PSP (1U << 2)
#define EXC_RETURN_NO_FP (1U << 4)
#define EXC_RETURN_DCRS (1U << 5)
#define EXC_RETURN_SECURE (1U << 6)
/* From here up there is no code: FNC_RETURN, and the LR that a reset leaves. */
#define FIRST_NON_ADDRESS 0xe0000000U

#define FRAME_RETURN_ADDRESS 0x18U
#define FRAME_SIZE 0x20U
#define FRAME_SIZE_FP 0x68U
#define FRAME_SECURE_EXTRA 0x28U
#define XPSR_FRAME_PADDED (1U << 9)

/* A watchpoint stops the core at most a call or two deeper. */
#define LATE_FRAMES 4

static void end_at(struct cyc_halt_call *call, uint32_t address, uint32_t sp)
{
	call->has_end = true;
	call->end = address & ~1U;
	call->end_sp = sp;
}

static int end_of_handler(struct cyc_halt *halt, struct cyc_halt_call *call, struct cyc_error *err)
{
	struct cyc_target *target = halt->job.target;
	const uint32_t lr = halt->stop.lr;
	uint32_t frame = halt->stop.sp;
	uint32_t words[2];
	int status =
		lr & EXC_RETURN_PSP ? cyc_control_read_registers(target, CYC_REG_PSP, &frame, 1, err) : 0;

	if (lr & EXC_RETURN_SECURE && (~lr & (EXC_RETURN_ES | EXC_RETURN_DCRS)))
		frame += FRAME_SECURE_EXTRA;
	if (!status)
		status = cyc_target_read(target, frame + FRAME_RETURN_ADDRESS, words, 2, err);
	if (status)
		return status == CYC_FAULT ? 0 : status;
	end_at(call, words[0],
	       frame + (lr & EXC_RETURN_NO_FP ? FRAME_SIZE : FRAME_SIZE_FP) +
		       (words[1] & XPSR_FRAME_PADDED ? 4 : 0));
	return 0;
}

static int check_wakes(struct cyc_halt *halt, const struct cyc_halt_site *site, struct cyc_error *err)
{
	uint32_t scr;
	const int status = cyc_target_read(halt->job.target, SCR, &scr, 1, err);

	if (status || !(scr & SCR_SLEEPONEXIT))
		return status;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the firmware sets SLEEPONEXIT, so %s never returns to an instruction at which the "
			"core could stop; "
			"time a region of it, or use --no-halt",
			site->site.name);
}

/* The function may have pushed, called or even returned since its entry, so LR and SP say nothing. */
static int end_of_late_call(struct cyc_halt *halt, struct cyc_halt_call *call, struct cyc_error *err)
{
	struct cyc_frame frames[LATE_FRAMES];
	size_t count;
	const int status =
		cyc_machine_unwind(halt->job.target, halt->job.image, frames, LATE_FRAMES, &count, err);

	for (size_t i = 0; !status && i + 1 < count && !(i && frames[i].interrupted); i++) {
		const struct cyc_function *function =
			cyc_image_function_at(halt->job.image, frames[i].pc - (i > 0));

		if (function && function->address == call->site->site.from) {
			end_at(call, frames[i + 1].pc, frames[i + 1].sp);
			call->entry_sp = frames[i + 1].sp;
			call->is_handler = frames[i + 1].interrupted;
			break;
		}
	}
	return status;
}

int cyc_halt_find_end(struct cyc_halt *halt, struct cyc_halt_call *call, struct cyc_error *err)
{
	const struct cyc_halt_site *site = call->site;
	const struct cyc_halt_stop *stop = &halt->stop;

	if (site->site.kind == CYC_SITE_REGION) {
		end_at(call, site->site.to, stop->sp + site->region_sp_shift);
		call->pairing = call->late ? CYC_PAIR_ANY : site->region_pairing;
		return 0;
	}
	if (call->late)
		return end_of_late_call(halt, call, err);
	call->is_handler = IS_EXC_RETURN(stop->lr) && call->exception;
	if (call->is_handler && site->switches_stack) {
		if (!site->exit_count)
			return cyc_fail(err, CYC_UNSUPPORTED,
					"%s switches stacks, and breakpoints cannot cover its exits; time a "
					"region of it instead",
					site->site.name);
		call->has_end = true;
		call->pairing = CYC_PAIR_SWITCH;
	} else if (call->is_handler) {
		const int status = site->entries == 1 ? check_wakes(halt, site, err) : 0;

		return status ? status : end_of_handler(halt, call, err);
	} else if (stop->lr < FIRST_NON_ADDRESS && stop->lr & 1) {
		end_at(call, stop->lr, stop->sp);
	}
	return 0;
}

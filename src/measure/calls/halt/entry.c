/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/entry.h"

#include "firmware/machine.h"
#include "target/comparators.h"
#include "target/control.h"

/* In a handler LR is EXC_RETURN, which describes the frame that the core stacked. */
#define EXC_RETURN_ES (1U << 0)
#define EXC_RETURN_PSP (1U << 2)
#define EXC_RETURN_THREAD (1U << 3)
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

static void end_at(struct cyc_open_call *call, uint32_t address, uint32_t sp)
{
	call->end = address & ~1U;
	call->end_sp = sp;
}

static int end_of_handler(struct cyc_target *target, const struct cyc_stop *stop, struct cyc_open_call *call,
			  bool *is_known, struct cyc_error *err)
{
	const uint32_t lr = stop->lr;
	uint32_t frame = stop->sp;
	int status =
		lr & EXC_RETURN_PSP ? cyc_control_read_registers(target, CYC_REG_PSP, &frame, 1, err) : 0;

	if (lr & EXC_RETURN_SECURE && (~lr & (EXC_RETURN_ES | EXC_RETURN_DCRS)))
		frame += FRAME_SECURE_EXTRA;

	struct cyc_batch batch = { 0 };
	const uint32_t *scr = cyc_batch_read(&batch, SCR);
	const uint32_t *words = cyc_batch_read_block(&batch, frame + FRAME_RETURN_ADDRESS, 2);

	if (!status)
		status = cyc_target_run(target, &batch, err);
	if (status)
		return status == CYC_FAULT ? 0 : status;
	if (*scr & SCR_SLEEPONEXIT && lr & EXC_RETURN_THREAD)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the firmware sets SLEEPONEXIT, so %s never returns to an instruction at "
				"which the core could stop; "
				"time a region of it, or use --swo BAUD or --no-halt",
				call->site->site.name);
	end_at(call, words[0],
	       frame + (lr & EXC_RETURN_NO_FP ? FRAME_SIZE : FRAME_SIZE_FP) +
		       (words[1] & XPSR_FRAME_PADDED ? 4 : 0));
	*is_known = true;
	return 0;
}

/* The function may have pushed, called or even returned since its entry, so LR and SP say nothing. */
static int end_of_late_call(struct cyc_target *target, struct cyc_image *image, struct cyc_open_call *call,
			    bool *is_known, struct cyc_error *err)
{
	struct cyc_frame frames[LATE_FRAMES];
	size_t count;
	const int status = cyc_machine_unwind(target, image, frames, LATE_FRAMES, &count, err);

	for (size_t i = 0; !status && !*is_known && i + 1 < count && !(i && frames[i].interrupted); i++) {
		*is_known = cyc_image_function_at(image, frames[i].pc - (i > 0)) == call->site->function;
		end_at(call, frames[i + 1].pc, frames[i + 1].sp);
		call->start_sp = frames[i + 1].sp;
		call->is_handler = frames[i + 1].interrupted;
	}
	return status;
}

static int end_of_caller(struct cyc_target *target, struct cyc_image *image, struct cyc_open_call *call,
			 bool *is_known, struct cyc_error *err)
{
	struct cyc_frame frames[2] = { 0 };
	size_t count = 0;
	const int status = cyc_machine_unwind(target, image, frames, 2, &count, err);

	call->end = frames[1].pc & ~1U;
	call->return_sp = frames[1].sp;
	*is_known = count == 2 && cyc_breakpoint_reaches(target, call->end);
	return status;
}

int cyc_entry_find_end(struct cyc_target *target, struct cyc_image *image, const struct cyc_stop *stop,
		       struct cyc_open_call *call, bool *is_known, struct cyc_error *err)
{
	const struct cyc_call_site *site = call->site;

	*is_known = false;
	if (site->site.kind == CYC_SITE_REGION) {
		for (size_t i = 0; i < site->site.starts.count; i++)
			call->end_sp += site->site.starts.addresses[i] == call->start
						? stop->sp + site->start_frames[i]
						: 0;
		call->pairing =
			call->late && site->pairing == CYC_PAIR_BY_SP ? CYC_PAIR_BY_EXCEPTION : site->pairing;
		*is_known = !site->site.leaves_caller;
		return *is_known || call->late ? 0 : end_of_caller(target, image, call, is_known, err);
	}
	if (call->late)
		return end_of_late_call(target, image, call, is_known, err);
	call->is_handler = cyc_stop_is_handler_entry(stop);
	if (call->is_handler && !site->switches_stack)
		return end_of_handler(target, stop, call, is_known, err);
	if (call->is_handler)
		call->pairing = CYC_PAIR_SWITCH;
	else
		end_at(call, stop->lr, stop->sp);
	*is_known = call->is_handler || (stop->lr < FIRST_NON_ADDRESS && stop->lr & 1);
	return 0;
}

void cyc_entry_trace_back(struct cyc_target *target, struct cyc_image *image, struct cyc_open_call *call)
{
	struct cyc_frame frames[CYC_MAX_BACKTRACE];
	struct cyc_error ignored;
	size_t count = 0;

	if (!image || call->late_end ||
	    cyc_machine_unwind(target, image, frames, CYC_MAX_BACKTRACE, &count, &ignored))
		return;
	frames[0].interrupted = call->is_handler;
	if (call->site->site.is_inlined)
		call->backtrace[call->depth++] = call->start;
	/* Unless it has returned, the first frame is still the function that holds the copy. */
	for (size_t i = frames[0].pc != call->end; i < count && call->depth < CYC_MAX_BACKTRACE; i++)
		call->backtrace[call->depth++] = (frames[i].pc & ~1U) - (frames[i].interrupted ? 0 : 2);
}

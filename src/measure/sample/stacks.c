/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/sample/stacks.h"

#include "base/array.h"
#include "base/bytes.h"
#include "firmware/machine.h"
#include "image/code/disasm.h"
#include "image/code/opcodes.h"
#include "target/control.h"
#include "target/semihosting.h"

#define MAX_DEPTH 64
/* At most 100 halts a second, and fewer where they would take over a tenth of the time. */
#define SHORTEST_PERIOD_NS (10 * CYC_NS_PER_MS)
#define RUNNING_PER_HALTED 9

int cyc_stacks_check(const struct cyc_request *request, const struct cyc_image *image, struct cyc_error *err)
{
	if (request->no_halt)
		return cyc_fail(err, CYC_INVALID, "--stacks halts the core, which --no-halt forbids");
	if (!image)
		return cyc_fail(err, CYC_INVALID,
				"--stacks unwinds through the firmware's ELF; name it with -e");
	if (!cyc_image_info(image)->has_frames)
		return cyc_fail(err, CYC_INVALID,
				"%s has no call frame information, which --stacks needs; build it with -g",
				cyc_image_info(image)->name);
	return 0;
}

int cyc_stacks_start(struct cyc_stacks *stacks, struct cyc_job *job, struct cyc_error *err)
{
	bool frozen;
	const int status = cyc_target_freeze_watchdogs(job->target, &frozen, err);

	stacks->job = job;
	stacks->random.state = cyc_clock_now();
	stacks->due_ns = cyc_clock_now() + SHORTEST_PERIOD_NS;
	return status ? status
		      : cyc_stops_start(&stacks->stops, job->target,
					&(struct cyc_stops_setup){ .purpose = CYC_STOPS_SNAPSHOTS }, err);
}

int cyc_stacks_let_go(struct cyc_stacks *stacks, struct cyc_error *err)
{
	const int status = stacks->holds_core ? cyc_stops_let_run(&stacks->stops, err) : 0;

	stacks->holds_core = status != 0;
	return status;
}

/* A halt wakes a sleeping core, which then stands just after its WFI or WFE. */
static bool was_asleep(struct cyc_image *image, uint32_t pc)
{
	const uint8_t *bytes = cyc_image_bytes(image, pc - 2, 2);

	return bytes && cyc_opcode_sleeps(cyc_get_le16(bytes)) && cyc_disasm_is_start(image, pc - 2);
}

static void emit_stack(struct cyc_job *job, const struct cyc_frame *frames, size_t depth)
{
	const bool asleep = depth && was_asleep(job->image, frames[0].pc);
	uint32_t pcs[MAX_DEPTH + 1] = { CYC_STACK_ASLEEP };

	/* A return address can lie in the next line, or the next function. */
	for (size_t i = 0; i < depth; i++)
		pcs[asleep + i] = frames[i].pc - ((i ? !frames[i].interrupted : asleep) ? 2 : 0);
	cyc_job_emit(job, (struct cyc_event){ .kind = CYC_EVENT_STACK,
					      .stack = { .pcs = pcs, .depth = asleep + depth } });
}

/* A debugger had halting debug on already, so the firmware makes its calls. */
static int serve_semihosting(struct cyc_stacks *stacks, struct cyc_error *err)
{
	struct cyc_target *target = stacks->job->target;
	uint32_t pc = 0;
	int status =
		stacks->stops.found_halted ? 0 : cyc_control_read_registers(target, CYC_REG_PC, &pc, 1, err);

	if (!status && !stacks->stops.found_halted)
		status = cyc_semihosting_is_at(target, pc, &stacks->holds_core, err);
	return status ? status : cyc_stacks_let_go(stacks, err);
}

int cyc_stacks_take(struct cyc_stacks *stacks, struct cyc_error *err)
{
	struct cyc_job *job = stacks->job;
	const uint64_t resets = job->target->resets;
	struct cyc_frame frames[MAX_DEPTH];
	size_t depth = 0;
	int status = cyc_target_poll(job->target, err);
	const uint64_t start_ns = cyc_clock_now();

	stacks->due_ns = start_ns + SHORTEST_PERIOD_NS;
	if (status || job->target->state.halted)
		return status ? status : serve_semihosting(stacks, err);
	stacks->holds_core = true;
	status = cyc_stops_halt(&stacks->stops, err);
	if (!status)
		status = cyc_machine_unwind(job->target, job->image, frames, MAX_DEPTH, &depth, err);
	if (!status)
		status = cyc_stacks_let_go(stacks, err);

	const uint64_t now = cyc_clock_now();
	const uint64_t period_ns =
		CYC_MAX(SHORTEST_PERIOD_NS, RUNNING_PER_HALTED * CYC_MIN(now - start_ns, CYC_JOB_STEP_NS));

	job->halted_ns += now - start_ns - CYC_MIN(job->target->round_trip_ns, now - start_ns);
	/* Not at once: the interrupts that piled up in the halt would be overrepresented. */
	stacks->due_ns = now + period_ns / 2 + cyc_random_below(&stacks->random, period_ns);
	if (!status && job->target->resets == resets)
		emit_stack(job, frames, depth);
	return status;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/round_trip.h"

#include "base/clock.h"
#include "target/comparators.h"
#include "target/stops/leash.h"

/* Reads of SysTick between a resume and a halt. All of it must fit one packet, or one list of an ST-Link. */
#define SHORT_PATH 6
#define LONG_PATH 24
#define LONG_PATH_PACKET 100
/* From one of those reads to the next, with room for a few that are answered WAIT. */
#define PATH_GAP_SWD_CLOCKS 400
#define GUESSED_CLOCK_HZ 64000000

/* Where the results of a pass will be. */
struct pass_reads {
	uint8_t stop_group, onward_group;
	struct cyc_register_read pc, sp;
	const uint32_t *cyccnt, *exccnt;
};

static uint32_t guard_of(const struct cyc_pass *pass)
{
	return pass->pc ? pass->pc : pass->sp;
}

/* The group that moves the core on runs only if the register that was read last has the right value. */
static void queue_pass(struct cyc_target *target, struct cyc_batch *batch, const struct cyc_pass *pass,
		       bool is_guarded, struct pass_reads *reads)
{
	reads->stop_group = batch->group;
	cyc_control_queue_wait(batch);
	if (!pass->pc)
		reads->pc = cyc_control_queue_register(batch, CYC_REG_PC);
	reads->sp = cyc_control_queue_register(batch, CYC_REG_SP);
	if (pass->pc)
		reads->pc = cyc_control_queue_register(batch, CYC_REG_PC);
	reads->onward_group = is_guarded ? cyc_batch_group(batch) : batch->group;
	if (is_guarded)
		cyc_control_queue_guard(batch, guard_of(pass));
	reads->cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	reads->exccnt = cyc_batch_read(batch, DWT_EXCCNT);
	cyc_breakpoints_queue(target, batch, pass->pc ? pass->onward.addresses : &pass->next,
			      pass->pc ? pass->onward.count : 1);
	cyc_control_queue_resume(target, batch, pass->pc);
	cyc_batch_group(batch);
}

static void take_pass(struct cyc_stops *stops, const struct cyc_round_trip *round_trip,
		      const struct pass_reads *reads)
{
	struct cyc_target *target = stops->target;
	struct cyc_stop stop = { .icsr = cyc_stop_exception(&stops->stop), .special = stops->stop.special };

	if (cyc_batch_met(&round_trip->batch, reads->stop_group)) {
		stop.halted = cyc_control_take_register(target, reads->pc, &stop.pc);
		stop.halted &= cyc_control_take_register(target, reads->sp, &stop.sp);
	}
	if (!cyc_batch_met(&round_trip->batch, reads->onward_group)) {
		cyc_breakpoints_doubt(target);
		return;
	}
	stops->passed = (struct cyc_passed_stop){
		.is_held = true,
		.stop = stop,
		.reading = { .value = *reads->cyccnt, .moment = round_trip->moment },
		.exccnt = target->core.has_exception_counter ? *reads->exccnt : 0,
	};
	stops->passed.stop.passed = true;
	cyc_control_count_passed_halt(target);
}

/* Whether to read SysTick all through a short run, which is the way to count its wraps with no trap on its
 * handler. */
static bool reads_path(const struct cyc_stops *stops, const struct cyc_move *move)
{
	const struct cyc_link_info *link = &stops->target->link->info;
	const struct cyc_systick *systick = &stops->counter.systick;
	const bool traps_tick = systick->interrupts && stops->has_tick_handler &&
				cyc_trap_set_has(&move->traps, stops->tick_handler);

	if (!cyc_counter_wraps_often(&stops->counter) || link->is_indirect ||
	    !(move->masked || (move->needs_cycles && !traps_tick)))
		return false;
	return (stops->clock_hz ? stops->clock_hz : GUESSED_CLOCK_HZ) * PATH_GAP_SWD_CLOCKS / link->speed_hz <
	       (uint64_t)systick->period * systick->scale;
}

/* Returns DHCSR as it was before a request to halt, or NULL if there is none. */
static const uint32_t *queue_motion(struct cyc_round_trip *round_trip, struct cyc_stops *stops,
				    const struct cyc_move *move)
{
	struct cyc_target *target = stops->target;
	struct cyc_batch *batch = &round_trip->batch;
	const bool resumes = move->motion == CYC_MOVE_RUN && stops->stop.halted;

	if (move->motion == CYC_MOVE_STEP) {
		cyc_control_queue_step(target, batch);
	} else if (resumes && reads_path(stops, move)) {
		round_trip->path_length =
			target->link->info.reads_per_packet < LONG_PATH_PACKET ? SHORT_PATH : LONG_PATH;
		cyc_control_queue_mask(target, batch, move->masked);
		/* From its first wait on, a group is not split. */
		cyc_control_queue_wait(batch);
		cyc_control_queue_resume(target, batch, move->masked);
		round_trip->path = cyc_batch_read_repeated(batch, SYST_CVR, round_trip->path_length);
	} else if (resumes && move->only_if_quiet) {
		cyc_batch_wait(batch, ICSR, ICSR_VECTPENDING_BITS, 0);
		cyc_control_queue_resume(target, batch, move->masked);
		round_trip->resumed_at = batch->access_count;
		cyc_batch_group(batch);
	} else if (resumes) {
		cyc_control_queue_resume(target, batch, move->masked);
	}
	if (move->pass.wanted ||
	    (move->motion != CYC_MOVE_HALT && !round_trip->path && !(resumes && move->masked)))
		return NULL;
	if (resumes && !round_trip->path) {
		cyc_control_queue_wait(batch);
		cyc_batch_group(batch);
	}

	const uint32_t *dhcsr = cyc_target_queue_status(batch);

	cyc_control_queue_halt(target, batch);
	if (round_trip->path)
		cyc_batch_group(batch);
	return dhcsr;
}

int cyc_round_trip_run(struct cyc_round_trip *round_trip, struct cyc_stops *stops,
		       const struct cyc_move *move, struct cyc_stop *stop, struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	struct cyc_batch *batch = &round_trip->batch;
	const bool waits_on_probe = target->link->info.waits_on_probe;
	const bool is_guarded = move->pass.wanted && (waits_on_probe || !move->pass.is_sure);
	struct cyc_register_read arguments[CYC_STOP_ARGUMENTS];
	struct pass_reads pass = { 0 };

	for (uint32_t i = 0; move->reads_arguments && i < CYC_STOP_ARGUMENTS; i++)
		arguments[i] = cyc_control_queue_register(batch, (enum cyc_core_register)(CYC_REG_R0 + i));
	if (is_guarded)
		cyc_control_queue_unguard(batch, guard_of(&move->pass));
	if (stops->setup.purpose != CYC_STOPS_SNAPSHOTS)
		cyc_traps_queue(&stops->traps, batch, &move->traps);

	const bool resumes_masked = move->masked && move->motion == CYC_MOVE_RUN && stops->stop.halted;
	const uint32_t *leash = resumes_masked ? cyc_leash_queue(stops, batch) : NULL;
	const uint32_t *before_halt = queue_motion(round_trip, stops, move);

	if (move->pass.wanted)
		queue_pass(target, batch, &move->pass, is_guarded, &pass);
	/* A request is followed within cycles, which is not worth a round trip. */
	if (!before_halt || waits_on_probe)
		cyc_control_queue_wait(batch);
	cyc_readout_queue(&round_trip->readout, batch, &stops->counter, &stops->traps, stops->word_address);
	round_trip->moment.after_ns = cyc_clock_now();

	int status = cyc_link_run(target->link, batch, err);

	round_trip->moment.before_ns = cyc_clock_now();
	if (status)
		return status;
	cyc_leash_take(stops, leash);
	if (!cyc_batch_got_to(batch, round_trip->resumed_at)) {
		stops->expects_any = target->halt_counted = true;
	} else if (stops->stop.halted && move->motion != CYC_MOVE_HALT) {
		stops->next.span.resumes++;
		stops->next.masked = move->masked || move->motion == CYC_MOVE_STEP;
		stops->is_stepping = move->motion == CYC_MOVE_STEP;
	}
	stops->next.has_arguments |= move->reads_arguments;
	for (size_t i = 0; move->reads_arguments && i < CYC_STOP_ARGUMENTS; i++)
		stops->next.has_arguments &=
			cyc_control_take_register(target, arguments[i], &stops->next.arguments[i]);
	if (move->pass.wanted)
		take_pass(stops, round_trip, &pass);
	if (before_halt) {
		cyc_target_take_status(target, *before_halt);
		stop->requested = !target->state.halted;
		stop->slept = target->state.asleep;
		stops->expects_any |= stop->requested;
	}
	status = cyc_readout_take(&round_trip->readout, batch, target, stop, err);
	stops->can_pass &= !round_trip->readout.registers_were_late;
	return status;
}

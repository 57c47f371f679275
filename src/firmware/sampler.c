/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/sampler.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/random.h"
#include "image/code/opcodes.h"
#include "image/code/thumb.h"
#include "probe/adi/adi.h"

#include <math.h>

/* Readings are spaced so that they take about 1% of the wire at 4 MHz. */
#define READING_NS (20 * CYC_NS_PER_MS)
#define LONGEST_READING_NS (100 * CYC_NS_PER_MS)
/* Where each read costs a round trip. */
#define BLOCKS_READING_NS (400 * CYC_NS_PER_MS)
#define READING_COUNTER_READS 3
#define READING_READS (READING_COUNTER_READS + 3)
/* Something that should have shown in this many readings, and has not, does not happen. */
#define CONVINCING_READINGS 10
#define CONVINCING_ZEROS 3
#define FIRST_SLEEP_PROBES 48
#define SLEEP_PROBES 3
#define SLEEP_PROBE_PAUSE_NS (400 * CYC_NS_PER_US)
#define LEAST_HIDDEN_SLEEP 0.03
#define ANCHOR_READS 4
/* Firmware that writes the counter more often than this keeps doing so, and some writes go unseen. */
#define TOLERATED_JUMPS 2
#define MAX_CLOCK_ERROR 0.25
#define IS_PERIPHERAL(address) ((address) >> 29 == 2)

static bool has_counter(const struct cyc_sampler *sampler)
{
	return sampler->target->core.counter == CYC_COUNTER_READY;
}

static double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/* Whether enough readings have fallen where samples had no address, to know what the core does there. */
static bool knows_blanks(const struct cyc_sampler *sampler)
{
	const uint64_t idle = CYC_MAX(sampler->total_blank, sampler->total_asleep) + sampler->blank;
	const double share = share_of(idle, sampler->total_samples + sampler->samples);

	/* Too rare to matter, or seen often enough. */
	return share < 0.002 || share * (double)sampler->readings >= CONVINCING_READINGS;
}

static void queue_reading(const struct cyc_sampler *sampler, struct cyc_batch *batch)
{
	cyc_batch_read_repeated(batch, has_counter(sampler) ? DWT_CYCCNT : DWT_CTRL, READING_COUNTER_READS);
	cyc_batch_read(batch, has_counter(sampler) ? DWT_CTRL : DEMCR);
	cyc_batch_read(batch, CPUID);
	cyc_target_queue_status(batch);
}

/* A batch holds the extra reads, the samples and perhaps a reading, each a group of its own. */
enum group {
	EXTRA,
	SAMPLES,
	READING
};

/* The time that a batch's samples take on the wire. Where that is long, reading the counters after each
 * batch would cost an ST-Link a round trip every time. */
static uint64_t wire_ns(const struct cyc_sampler *sampler)
{
	const uint32_t hz = sampler->target->link->info.speed_hz;

	return hz ? sampler->samples_per_batch * CYC_SWD_TRANSFER_CLOCKS * CYC_NS_PER_S / hz : 0;
}

static void fill(void *context, struct cyc_batch *batch)
{
	struct cyc_sampler *sampler = context;
	const uint64_t now = cyc_clock_now();
	const bool has_reading = now >= sampler->next_reading_ns || !knows_blanks(sampler);
	size_t room = sampler->target->link->info.reads_per_packet;

	if (sampler->extra.fill)
		room -= sampler->extra.fill(sampler->extra.context, batch, sampler->samples_per_batch, room);
	if (has_reading && room > READING_READS)
		room -= READING_READS;
	cyc_batch_group(batch);
	cyc_batch_read_repeated(batch, DWT_PCSR, CYC_MIN(sampler->samples_per_batch, room));
	if (has_reading) {
		cyc_batch_group(batch);
		queue_reading(sampler, batch);
		sampler->next_reading_ns =
			now + CYC_MAX(READING_NS, CYC_MIN(6 * wire_ns(sampler), LONGEST_READING_NS));
	}
}

void cyc_sampler_interrupt(struct cyc_sampler *sampler)
{
	sampler->cycles.running = false;
	cyc_rate_break(&sampler->rate);
}

static void take_counter(struct cyc_sampler *sampler, const uint32_t *reads, struct cyc_moment moment)
{
	const struct cyc_cycles before = sampler->cycles;

	for (size_t i = 1; i < READING_COUNTER_READS; i++)
		sampler->counter_stops_in_sleep |= reads[i] == reads[i - 1] && sampler->target->state.asleep;
	if (cyc_target_is_hidden(sampler->target, reads[0]))
		return;

	/* Until the counter has been seen at full speed, a wrap is judged by the fastest clock there is. */
	const uint64_t known_hz =
		sampler->counter_stops_in_sleep ? cyc_sampler_clock(sampler).hz : (uint64_t)sampler->peak_hz;
	const enum cyc_cycles_verdict verdict =
		cyc_cycles_advance(&sampler->cycles, reads[0], moment, 2 * known_hz);

	sampler->counter_jumps += verdict == CYC_CYCLES_JUMPED;
	if (verdict == CYC_CYCLES_GOOD && moment.after_ns - before.last_ns >= READING_NS / 2) {
		const double hz = (double)(sampler->cycles.total - before.total) /
				  cyc_seconds(moment.before_ns - before.last_ns);

		sampler->peak_hz = CYC_MAX(sampler->peak_hz, hz);
	} else if (verdict != CYC_CYCLES_GOOD) {
		cyc_rate_break(&sampler->rate);
	}
	cyc_rate_note(&sampler->rate, sampler->cycles.total, moment);
}

static void take_reading(struct cyc_sampler *sampler, const uint32_t *reads, struct cyc_moment moment)
{
	struct cyc_target *target = sampler->target;
	const bool was_halted = target->state.halted;
	const uint32_t control = reads[READING_COUNTER_READS];
	const bool is_bus_off = !reads[READING_COUNTER_READS + 1];

	cyc_target_take_status(target, reads[READING_COUNTER_READS + 2]);
	*(target->state.halted || was_halted ? &sampler->halted : &sampler->blank) += sampler->unplaced;
	sampler->unplaced = 0;
	sampler->readings += !target->state.halted;
	sampler->readings_asleep += target->state.asleep;
	if (is_bus_off)
		cyc_target_met_zeros(target);
	/* A chip that reads as 0 in sleep may have woken just before CPUID was read, but not every time. */
	sampler->zero_readings = control || is_bus_off ? 0 : sampler->zero_readings + 1;

	const bool enabled = control & (has_counter(sampler) ? DWT_CTRL_CYCCNTENA : DEMCR_TRCENA) ||
			     (!control && (is_bus_off || sampler->zero_readings < CONVINCING_ZEROS));

	if (enabled && !control && !is_bus_off) {
		sampler->next_reading_ns = 0;
		cyc_sampler_interrupt(sampler);
		return;
	}
	if (enabled && !sampler->needs_rearm) {
		sampler->junk_is_usual |= sampler->junk != 0;
		sampler->samples += sampler->junk;
		sampler->blank += sampler->junk;
	}
	sampler->junk = 0;
	if (target->resets != sampler->resets || !enabled) {
		sampler->setup_losses += target->resets == sampler->resets && !sampler->needs_rearm &&
					 !sampler->distrusted_readings;
		sampler->resets = target->resets;
		sampler->needs_rearm = true;
		/* The flag can come after the counter was read, so the next interval is spoilt too. */
		sampler->distrusted_readings = 2;
	}
	if (sampler->distrusted_readings) {
		sampler->distrusted_readings -= !sampler->needs_rearm;
		cyc_sampler_interrupt(sampler);
	} else if (has_counter(sampler)) {
		take_counter(sampler, reads, moment);
	}
}

/* Instruction RAM often begins at 0, but some chips also read as 0 in sleep. */
static bool zero_is_code(const struct cyc_sampler *sampler)
{
	return sampler->image && cyc_image_function_at(sampler->image, 0) &&
	       !cyc_target_reads_zero(sampler->target);
}

/* What PCSR may give while the DWT is off. */
static bool is_junk(const struct cyc_sampler *sampler, uint32_t pc)
{
	return pc ? IS_PERIPHERAL(pc) && !(sampler->image && cyc_image_function_at(sampler->image, pc))
		  : !zero_is_code(sampler);
}

static bool add_samples(struct cyc_sampler *sampler, uint32_t pc, uint64_t count)
{
	if (is_junk(sampler, pc) && !sampler->junk_is_usual) {
		sampler->junk += count;
		sampler->next_reading_ns = 0;
		return true;
	}
	sampler->samples += count;
	if (pc != DWT_PCSR_NONE && !is_junk(sampler, pc))
		return cyc_map_add(&sampler->pcs, pc & ~1U, count);
	sampler->unplaced += count;
	return true;
}

static int take(void *context, const struct cyc_stream_item *item, int status, struct cyc_error *err)
{
	struct cyc_sampler *sampler = context;
	const struct cyc_batch *batch = &item->batch;
	const struct cyc_access *access = batch->accesses;

	while (access->group != SAMPLES)
		access++;

	const uint32_t *pcs = batch->values + access->slot;
	const size_t count = access->count;

	if (!status && sampler->extra.take)
		status = sampler->extra.take(sampler->extra.context, batch->values, access->slot, err);
	if (status)
		return status;
	for (size_t i = 0; i < count; i++) {
		if (!add_samples(sampler, pcs[i], 1))
			return cyc_fail_memory(err);
	}
	if (batch->group == READING)
		take_reading(sampler, pcs + count, (struct cyc_moment){ item->sent_ns, item->done_ns });
	return 0;
}

/* Readings on an idle link, whose time is known better than that of one in the stream. */
static int anchor(struct cyc_sampler *sampler, uint32_t count, struct cyc_error *err)
{
	for (uint32_t i = 0; i < count; i++) {
		struct cyc_batch batch = { 0 };
		const uint64_t sent_ns = cyc_clock_now();

		queue_reading(sampler, &batch);

		const int status = cyc_target_run(sampler->target, &batch, err);

		if (status)
			return status;
		take_reading(sampler, batch.values, (struct cyc_moment){ sent_ns, cyc_clock_now() });
	}
	return 0;
}

int cyc_sampler_start(struct cyc_sampler *sampler, struct cyc_target *target, const struct cyc_image *image,
		      uint64_t rate_hz, uint64_t packets_per_second, struct cyc_error *err)
{
	const struct cyc_stream_client client = { .fill = fill, .take = take, .context = sampler };
	const size_t room = target->link->info.reads_per_packet;
	uint64_t period_ns = 0;

	sampler->target = target;
	sampler->image = image;
	sampler->resets = target->resets;
	sampler->samples_per_batch = room;
	if (rate_hz) {
		sampler->samples_per_batch =
			CYC_MIN((rate_hz + packets_per_second - 1) / packets_per_second, room);
		if (sampler->extra.fill)
			sampler->samples_per_batch = CYC_MIN(sampler->samples_per_batch, room / 2);
		period_ns = sampler->samples_per_batch * CYC_NS_PER_S / rate_hz;
	}

	const int status = anchor(sampler, ANCHOR_READS, err);

	sampler->in_blocks &=
		target->link->ops->sample && !rate_hz && !sampler->extra.fill && !target->state.halted;
	return status ? status : cyc_stream_new(target->link, &client, period_ns, &sampler->stream, err);
}

static int meet_sleep(struct cyc_sampler *sampler, struct cyc_error *err)
{
	struct cyc_target *target = sampler->target;
	int status = cyc_stream_drain(sampler->stream, err);

	if (!status)
		status = cyc_target_examine_sleep(target, true, err);
	if (!status)
		status = cyc_target_keep_clock_in_sleep(target, err);
	return status || target->sleep_bus != CYC_SLEEP_STALLS ? status : cyc_target_need_pcsr(target, err);
}

static int take_block(struct cyc_sampler *sampler, bool last, struct cyc_error *err)
{
	struct cyc_link *link = sampler->target->link;
	struct cyc_pc_samples block = { 0 };
	int status = link->ops->sample(link, last, &block, err);

	sampler->target->halts += block.halted_core;
	for (size_t i = 0; i < block.pcs.size && (!status || status == CYC_UNSUPPORTED); i++) {
		if (!add_samples(sampler, (uint32_t)block.pcs.entries[i].key, block.pcs.entries[i].count))
			status = cyc_fail_memory(err);
	}
	cyc_map_release(&block.pcs);
	sampler->in_blocks = status != CYC_UNSUPPORTED;
	return sampler->in_blocks ? status : 0;
}

static int run_in_blocks(struct cyc_sampler *sampler, struct cyc_error *err)
{
	/* PCSR may then read as 0, or not at all. */
	const bool gives_up = cyc_target_sleep_spoils_reads(sampler->target) || sampler->setup_losses;
	const int status = take_block(sampler, gives_up, err);
	const uint64_t now = cyc_clock_now();

	sampler->in_blocks &= !gives_up;
	sampler->slowed_down = !sampler->in_blocks && sampler->samples + sampler->total_samples;
	if (status ||
	    (now < sampler->next_reading_ns && knows_blanks(sampler) && !sampler->distrusted_readings))
		return status;
	sampler->next_reading_ns = now + BLOCKS_READING_NS;
	return anchor(sampler, 1, err);
}

/* With SLEEPONEXIT a core sleeps at no WFI, but at the end of whichever handler ran last. So those addresses
 * are learnt from reads of PCSR that two reads of DHCSR prove to be in sleep. */
static int probe_sleep(struct cyc_sampler *sampler, uint32_t probes, struct cyc_error *err)
{
	struct cyc_random random = { cyc_clock_now() };
	int status = cyc_stream_drain(sampler->stream, err);

	for (uint32_t i = 0; i < probes && !status && !sampler->sleep_is_blank; i++) {
		struct cyc_batch batch = { 0 };
		const uint32_t *before = cyc_target_queue_status(&batch);
		const uint32_t *pc = cyc_batch_read(&batch, DWT_PCSR);
		const uint32_t *after = cyc_target_queue_status(&batch);

		cyc_clock_sleep_until(cyc_clock_now() + cyc_random_below(&random, SLEEP_PROBE_PAUSE_NS));
		if ((status = cyc_target_run(sampler->target, &batch, err)))
			break;
		cyc_target_take_status(sampler->target, *before);
		cyc_target_take_status(sampler->target, *after);
		if (!cyc_target_slept_between(*before, *after))
			continue;
		sampler->sleep_is_blank = *pc == DWT_PCSR_NONE || !*pc || is_junk(sampler, *pc);
		if (!cyc_map_add(&sampler->sleep_pcs, *pc & ~1U, 1))
			return cyc_fail_memory(err);
	}
	return status;
}

static int learn_sleep(struct cyc_sampler *sampler, struct cyc_error *err)
{
	if (sampler->sleep_probes++)
		return probe_sleep(sampler, SLEEP_PROBES, err);

	uint32_t scr = 0;
	int status = probe_sleep(sampler, FIRST_SLEEP_PROBES, err);

	if (!status)
		status = cyc_target_read(sampler->target, SCR, &scr, 1, err);
	sampler->sleeps_on_exit = scr & SCR_SLEEPONEXIT && !sampler->sleep_is_blank;
	return status;
}

int cyc_sampler_run(struct cyc_sampler *sampler, uint64_t deadline_ns, struct cyc_error *err)
{
	int status = sampler->in_blocks ? run_in_blocks(sampler, err)
					: cyc_stream_step(sampler->stream, deadline_ns, err);

	/* Firmware that was busy when we came may have begun to sleep. */
	if (!status && sampler->readings_asleep && sampler->target->sleep_bus == CYC_SLEEP_UNKNOWN)
		status = meet_sleep(sampler, err);
	if (!status && sampler->readings_asleep && !sampler->sleep_is_blank && !sampler->total_blank &&
	    !sampler->blank)
		status = learn_sleep(sampler, err);
	if (status || !sampler->needs_rearm)
		return status;
	status = cyc_stream_drain(sampler->stream, err);
	if (!status)
		status = cyc_target_rearm(sampler->target, err);
	sampler->needs_rearm = status != 0;
	sampler->junk = 0;
	return status;
}

int cyc_sampler_settle(struct cyc_sampler *sampler, struct cyc_error *err)
{
	const int status =
		sampler->in_blocks ? take_block(sampler, true, err) : cyc_stream_drain(sampler->stream, err);

	return status ? status : anchor(sampler, ANCHOR_READS, err);
}

static bool sleeps_at(const struct cyc_image *image, uint32_t address)
{
	const uint8_t *bytes = image ? cyc_image_bytes(image, address, 2) : NULL;

	return bytes && cyc_opcode_sleeps(cyc_get_le16(bytes));
}

static bool returns_at(const struct cyc_image *image, uint32_t address)
{
	struct cyc_op op;

	return cyc_op_at(image, address, &op) && op.kind == CYC_OP_RETURN;
}

/* The sleep of a fast loop can be shorter than a probe, which then proves nothing. It shows as a return with
 * far more samples than one instruction takes: a good part of the time for which the core was seen asleep. */
static bool hides_sleep(const struct cyc_sampler *sampler, uint32_t pc, uint64_t count)
{
	const struct cyc_image *image = sampler->image;
	const double asleep = share_of(sampler->readings_asleep, sampler->readings);

	return sampler->sleeps_on_exit && !sampler->total_blank &&
	       share_of(count, sampler->samples) > CYC_MAX(asleep / 4, LEAST_HIDDEN_SLEEP) &&
	       (!image || returns_at(image, pc) || returns_at(image, pc - 2) || returns_at(image, pc - 4));
}

/* Some cores go on giving the address of their last instruction, or the one after it, while they sleep. */
static uint64_t take_sleeping_addresses(struct cyc_sampler *sampler)
{
	uint64_t asleep = 0;

	for (size_t i = 0; sampler->readings_asleep && i < sampler->pcs.size; i++) {
		struct cyc_count *entry = &sampler->pcs.entries[i];
		const uint32_t pc = (uint32_t)entry->key;

		if (cyc_map_get(&sampler->sleep_pcs, pc) || sleeps_at(sampler->image, pc) ||
		    sleeps_at(sampler->image, pc - 2) || hides_sleep(sampler, pc, entry->count)) {
			asleep += entry->count;
			entry->count = 0;
		}
	}
	return asleep;
}

/* Blank samples are sleep, unless the core was seen asleep far less often: Secure code reads blank too. */
static uint64_t blank_asleep(const struct cyc_sampler *sampler)
{
	const double blank = share_of(sampler->total_blank, sampler->total_samples - sampler->total_halted);
	const double expected = blank * (double)sampler->readings;
	const double seen = (double)sampler->readings_asleep;

	if (expected < CONVINCING_READINGS || (seen > 0 && seen >= expected - 5 * sqrt(expected)))
		return sampler->blank;
	return (uint64_t)((double)sampler->blank * seen / expected);
}

struct cyc_slice_event cyc_sampler_close_slice(struct cyc_sampler *sampler)
{
	*(sampler->target->state.halted ? &sampler->halted : &sampler->blank) += sampler->unplaced;
	sampler->total_samples += sampler->samples;
	sampler->total_blank += sampler->blank;
	sampler->total_halted += sampler->halted;

	const uint64_t asleep = blank_asleep(sampler);
	const struct cyc_slice_event slice = {
		.pcs = &sampler->pcs,
		.asleep = asleep + take_sleeping_addresses(sampler),
		.halted = sampler->halted,
		.unreadable = sampler->blank - asleep,
	};

	sampler->total_asleep += slice.asleep;
	sampler->total_unreadable += slice.unreadable;
	if (sampler->samples) {
		cyc_ratio_add(&sampler->awake, sampler->samples - slice.asleep - slice.halted,
			      sampler->samples);
		cyc_ratio_add(&sampler->not_halted, sampler->samples - slice.halted, sampler->samples);
	}
	return slice;
}

void cyc_sampler_next_slice(struct cyc_sampler *sampler)
{
	cyc_map_clear(&sampler->pcs);
	sampler->samples = sampler->blank = sampler->halted = sampler->unplaced = 0;
}

/* No stretch of host time is free of sleep, so the counter's rate is divided by the share of samples in
 * which it ran. */
struct cyc_clock_event cyc_sampler_clock(const struct cyc_sampler *sampler)
{
	double rate_error;
	double share_error;
	const double rate = cyc_rate_get(&sampler->rate, &rate_error);
	const double share = cyc_ratio_get(
		sampler->counter_stops_in_sleep ? &sampler->awake : &sampler->not_halted, &share_error);
	double error = hypot(rate_error, share < 1 ? share_error : 0);

	if (!sampler->counter_stops_in_sleep && sampler->readings_asleep < CONVINCING_READINGS)
		error += share_of(sampler->total_asleep, sampler->total_samples);
	/* The counter may or may not run in code that cannot be sampled. */
	error += share_of(sampler->total_unreadable, sampler->total_samples - sampler->total_unreadable + 1);
	/* With an address for every sample, a core that was seen asleep slept for an unknown time. */
	if (sampler->counter_stops_in_sleep && !sampler->total_asleep)
		error += share_of(sampler->readings_asleep, sampler->readings - sampler->readings_asleep + 1);
	if (rate == 0 || share == 0 || sampler->counter_jumps > TOLERATED_JUMPS)
		return (struct cyc_clock_event){ 0 };
	return (struct cyc_clock_event){ .hz = (uint64_t)(rate / share),
					 .error = error,
					 .source = error > MAX_CLOCK_ERROR ? CYC_CLOCK_UNKNOWN
									   : CYC_CLOCK_MEASURED };
}

void cyc_sampler_release(struct cyc_sampler *sampler)
{
	cyc_stream_free(sampler->stream);
	sampler->stream = NULL;
	cyc_map_release(&sampler->pcs);
	cyc_map_release(&sampler->sleep_pcs);
}

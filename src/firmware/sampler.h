/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_SAMPLER_H
#define CYC_FIRMWARE_SAMPLER_H

#include "firmware/rate.h"
#include "image/image.h"
#include "probe/stream.h"
#include "result/event.h"
#include "target/target.h"

/* Further reads that go with each batch of samples. */
struct cyc_sampler_extra {
	/* Adds its reads, and returns how many of the room's reads it has taken up. */
	size_t (*fill)(void *context, struct cyc_batch *batch, size_t samples, size_t room);
	int (*take)(void *context, const uint32_t *values, size_t count, struct cyc_error *err);
	void *context;
};

/* Streams DWT_PCSR, and now and then looks at the counter and the core's state. It never halts. */
struct cyc_sampler {
	struct cyc_target *target;
	const struct cyc_image *image;
	struct cyc_stream *stream;
	struct cyc_sampler_extra extra; /* optional; set it before the start */
	bool in_blocks;   /* by the link's own way, where it has one; set it before the start, which may clear
			     it */
	bool slowed_down; /* the blocks have ended early */
	size_t samples_per_batch;
	uint64_t next_reading_ns;
	uint64_t resets;
	bool needs_rearm;

	/* The current slice. */
	struct cyc_map pcs;
	uint64_t samples;
	uint64_t blank; /* no address, on a core that was not halted */
	uint64_t halted;
	uint64_t unplaced; /* blank or halted: the next reading decides */

	/* The whole run. */
	uint64_t total_samples, total_blank, total_asleep, total_halted, total_unreadable;
	uint64_t readings, readings_asleep;
	struct cyc_map sleep_pcs; /* what PCSR gives while the core sleeps, if it gives an address */
	uint64_t sleep_probes;
	bool sleep_is_blank;
	bool sleeps_on_exit;
	bool counter_stops_in_sleep;
	uint64_t counter_jumps;
	uint64_t setup_losses;
	uint32_t distrusted_readings;
	uint32_t zero_readings; /* in a row, of the register that turns the DWT on */
	uint64_t junk;          /* samples that count only if the next reading finds the DWT on */
	bool junk_is_usual;     /* it comes from a DWT that is on */
	struct cyc_cycles cycles;
	double peak_hz;
	struct cyc_rate rate;
	struct cyc_ratio awake;
	struct cyc_ratio not_halted;
};

/* sampler starts zeroed. image may be NULL. rate_hz is 0 for the link's limit. */
int cyc_sampler_start(struct cyc_sampler *sampler, struct cyc_target *target, const struct cyc_image *image,
		      uint64_t rate_hz, uint64_t packets_per_second, struct cyc_error *err);
int cyc_sampler_run(struct cyc_sampler *sampler, uint64_t deadline_ns, struct cyc_error *err);

/* Takes what is in flight, and pins down the counter's present value for the clock. It can run on afterwards.
 */
int cyc_sampler_settle(struct cyc_sampler *sampler, struct cyc_error *err);

/* The counter may have been reset unseen. */
void cyc_sampler_interrupt(struct cyc_sampler *sampler);

/* Closes the current slice. Its map is valid until cyc_sampler_next_slice(), which must follow. */
struct cyc_slice_event cyc_sampler_close_slice(struct cyc_sampler *sampler);
void cyc_sampler_next_slice(struct cyc_sampler *sampler);

/* The clock as measured over the closed slices; its source is unknown if hz is 0, or only a rough guess. */
struct cyc_clock_event cyc_sampler_clock(const struct cyc_sampler *sampler);

void cyc_sampler_release(struct cyc_sampler *sampler);

#endif

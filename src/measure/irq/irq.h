/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_IRQ_IRQ_H
#define CYC_MEASURE_IRQ_IRQ_H

/* The job behind `cyccnt irq`. It first watches handlers run, by SWO (trace.c) or by halts (halt.c), and
 * then, if asked, measures latency (latency.c) in trials (trial.c). irq.c chooses the exceptions and the
 * phases. */

#include "base/random.h"
#include "firmware/vectors.h"
#include "measure/calls/halt/halt.h"
#include "measure/handlers/sampler.h"
#include "measure/swo_capture.h"
#include "trace/exceptions.h"

#define NVIC_ICPR(irq) (0xe000e280U + (irq) / 32 * 4)
#define NVIC_IABR(irq) (0xe000e300U + (irq) / 32 * 4)
#define NVIC_BIT(irq) (1U << (irq) % 32)

struct cyc_irq_line {
	bool is_wanted;
	bool is_declared;
	bool has_drops;
	uint64_t counts[CYC_IRQ_SERIES_COUNT];
};

struct cyc_irq_job;

/* step sets *over at the phase's end. finish is called even if start failed; afterwards the debug registers
 * are restored. The last three may be NULL. */
struct cyc_irq_phase {
	int (*start)(struct cyc_irq_job *irq, struct cyc_error *err);
	int (*step)(struct cyc_irq_job *irq, uint64_t deadline_ns, bool *over, struct cyc_error *err);
	int (*finish)(struct cyc_irq_job *irq, struct cyc_error *err);
	void (*interrupt)(struct cyc_irq_job *irq);
	int (*resume)(struct cyc_irq_job *irq, struct cyc_error *err);
};

struct cyc_irq_trials {
	uint32_t exception;
	struct cyc_random random;
	bool is_running; /* the request has been made */
	uint64_t started_ns;
	struct cyc_span span; /* since then */
	bool was_queued;      /* another exception was pending ahead of it */
	bool may_be_pending;
	bool is_calibrated;
	uint64_t queued, unpended;
	uint64_t found_pending; /* tries that were dropped for that */
	uint32_t request_pc;    /* where the core stood at the request */
	uint32_t longest_pc;
	uint64_t shortest, longest;
};

struct cyc_irq_job {
	struct cyc_job job;
	struct cyc_vectors vectors;
	struct cyc_irq_line lines[CYC_MAX_EXCEPTIONS];
	enum cyc_method method;
	const struct cyc_irq_phase *phase;
	bool is_triggering; /* in the latency phase */
	uint32_t phase_mark;
	uint64_t phase_ns;
	uint64_t waiting_since_ns;

	struct cyc_capture capture;
	struct cyc_irq_pair pair;
	struct cyc_handler_sampler *sampler;
	struct cyc_halt halt;
	struct cyc_stops stops; /* of the trials */
	struct cyc_irq_trials trials;
};

extern const struct cyc_irq_phase cyc_irq_trace_phase;
extern const struct cyc_irq_phase cyc_irq_sample_phase;
extern const struct cyc_irq_phase cyc_irq_halt_phase;
extern const struct cyc_irq_phase cyc_irq_latency_phase;

static inline bool cyc_irq_triggers(const struct cyc_request *request)
{
	return request->irq.trigger || request->irq.trigger_write;
}

/* lines.c */

void cyc_irq_declare(struct cyc_irq_job *irq, uint32_t exception);

/* Both pass over an exception that is not wanted, and what lies beyond the request's count. */
void cyc_irq_figure(struct cyc_irq_job *irq, uint32_t exception, enum cyc_irq_series series,
		    struct cyc_call figure, uint64_t at_ns);
void cyc_irq_drop(struct cyc_irq_job *irq, uint32_t exception, enum cyc_drop_cause cause);

const char *cyc_irq_name(const struct cyc_irq_job *irq, uint32_t exception, struct cyc_label *spare);

/* Whether handlers have been watched for long enough. */
bool cyc_irq_has_watched(const struct cyc_irq_job *irq);

/* For an IRQ, by the NVIC; for SysTick, by whether it counts. False for the others. */
int cyc_irq_is_enabled(struct cyc_irq_job *irq, uint32_t exception, bool *enabled, struct cyc_error *err);

/* latency.c: refuses, before anything is measured, what cannot be triggered. */
int cyc_irq_latency_check(struct cyc_irq_job *irq, struct cyc_error *err);

/* trial.c: takes the trial in hand one step further, or begins the next. */
int cyc_irq_trial_step(struct cyc_irq_job *irq, struct cyc_error *err);
/* From any state to a core that runs free. */
int cyc_irq_trial_set_free(struct cyc_irq_job *irq, struct cyc_error *err);
/* Takes back a request that is still pending. */
int cyc_irq_trial_withdraw(struct cyc_irq_job *irq, struct cyc_error *err);
void cyc_irq_trial_interrupt(struct cyc_irq_job *irq);

#endif

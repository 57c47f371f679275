/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_JOB_REQUEST_H
#define CYC_JOB_REQUEST_H

#include "base/clock.h"
#include "result/event.h"

#define CYC_MAX_SITES 32
#define CYC_MAX_CALLS 100000000
#define CYC_DEFAULT_CALLS 100
#define CYC_MAX_TREE_STOPS 1000000
#define CYC_DEFAULT_TIMEOUT_NS (10 * CYC_NS_PER_S)

enum cyc_job_kind {
	CYC_JOB_SAMPLE,
	CYC_JOB_MEASURE,
	CYC_JOB_IRQ,
	CYC_JOB_WATCH,
	CYC_JOB_KIND_COUNT,
};

struct cyc_sample_request {
	bool stacks;
	bool tasks;
	uint64_t rate_hz;            /* 0 for the link's limit */
	uint64_t packets_per_second; /* below the limit, samples are bunched to stay under this */
};

struct cyc_measure_request {
	bool mask_irq;                        /* a call that needs an interrupt is dropped */
	bool with_irq;                        /* elapsed time, also by halts */
	const char *record[CYC_MAX_RECORDED]; /* expressions to read at each call's start */
	size_t record_count;
	uint32_t restricted;  /* a bit for each that a daemon lets be a parameter's name only */
	uint64_t stop_over;   /* the core stays halted after a longer call; 0 for no limit */
	bool stop_over_is_ns; /* else cycles */
	bool spares_link; /* a lost call costs a verdict, so SWO carries nothing that is only good to know */
	bool tree;        /* find where each call's cycles go, too */
	uint64_t depth;   /* of the tree; 0 for all levels */
	uint64_t max_stops; /* in one call of a tree */
};

/* An irq job takes its interrupts from what (none for all), and ends at count or duration_ns. */
struct cyc_irq_request {
	bool masked;        /* time what holds interrupts off instead; what has functions then */
	bool trigger;       /* measure latency too */
	bool trigger_write; /* by this write, in place of the NVIC; it implies trigger */
	uint32_t trigger_address;
	uint32_t trigger_value;
};

/* A watch job takes its variables from what. */
struct cyc_watch_request {
	uint64_t rate_hz; /* 0 for the link's limit */
};

/* What a user asks of a target. It holds no pointer of its own: its strings must outlive the job.
 * An option reaches a daemon only if request_json.c names it. */
struct cyc_request {
	enum cyc_job_kind kind; /* says which member of the union holds */
	uint64_t clock_hz;      /* 0 to measure it */
	bool force;             /* go on although the image differs from the target's code */
	bool no_halt;
	bool image_checked; /* the caller has compared the image with the target */

	const char *what[CYC_MAX_SITES];
	size_t what_count;
	uint64_t count;
	enum cyc_method method;
	uint64_t timeout_ns;  /* without a call; 0 waits for ever */
	uint64_t duration_ns; /* 0 until it is cancelled */
	bool freeze_timers;
	bool reset;
	bool wait_reset;
	const char *task_var; /* NULL for FreeRTOS's; when sampling, it implies tasks */

	union {
		struct cyc_sample_request sample;
		struct cyc_measure_request measure;
		struct cyc_irq_request irq;
		struct cyc_watch_request watch;
	};
};

/* A request with the defaults. */
struct cyc_request cyc_request_make(enum cyc_job_kind kind);

/* Adds a function, region, interrupt or variable. */
int cyc_request_add(struct cyc_request *request, const char *what, struct cyc_error *err);

int cyc_request_record(struct cyc_request *request, const char *expression, struct cyc_error *err);

/* Whether a call of so many cycles is over the request's stop_over. */
bool cyc_request_stops_at(const struct cyc_request *request, uint64_t cycles, uint64_t clock_hz);

int cyc_request_set_method(struct cyc_request *request, const char *name, struct cyc_error *err);

static inline bool cyc_request_wants_tree(const struct cyc_request *request)
{
	return request->kind == CYC_JOB_MEASURE && request->measure.tree;
}

/* The first of its options that cannot work without a halt, or NULL. */
const char *cyc_request_halting_option(const struct cyc_request *request);

/* Refuses what contradicts itself, before any probe is opened. */
int cyc_request_check(const struct cyc_request *request, struct cyc_error *err);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watched variables: their events, and what those add up to. Memory is bounded however long the run. */
#ifndef CYC_RESULT_VALUES_H
#define CYC_RESULT_VALUES_H

#include "base/array.h"
#include "image/data/value.h"

/* In one run. Each has a bit in a mask. */
#define CYC_MAX_VARIABLES 32
#define CYC_TREND_MAX 512
/* For single samples: of a live run, and of one that is read from a recording. */
#define CYC_SAMPLES_LIVE_BYTES (1U << 20)
#define CYC_SAMPLES_STORED_BYTES (48U << 20)

/* Declares a variable before its first sample. Ids count from 0, without gaps. */
struct cyc_variable_event {
	uint32_t id;
	const char *name;
	struct cyc_value_type type;
	bool may_tear; /* it spans several words, which are read one after the other */
};

/* When all variables were read once. */
struct cyc_sample_stamp {
	uint64_t at_ns;  /* by the host's clock */
	uint64_t cycles; /* since the first sample */
	uint32_t known;  /* a bit for each variable that has a value */
};

struct cyc_values_event {
	const struct cyc_sample_stamp *stamps; /* at_ns counts from the event's */
	const union cyc_value *values;         /* for each stamp, one for each variable */
	size_t count;
	bool has_cycles;
	uint64_t cycles_error; /* the most that a stamp can be off */
};

/* NaN and infinity count in count and last only. */
struct cyc_value_sums {
	uint64_t count;
	uint64_t missed; /* samples without a value */
	uint64_t finite;
	union cyc_value min, max, last;
	double sum;
};

/* The finite samples of one step of time. */
struct cyc_trend_point {
	uint64_t at_ns;
	union cyc_value min, max;
	uint64_t count;
	double sum;
};

struct cyc_watched {
	char *name;
	struct cyc_value_type type; /* it points to the enumerators below */
	struct cyc_enumerator *enumerators;
	char *enumerator_names;
	bool may_tear;
	struct cyc_value_sums sums;
	CYC_ARRAY(struct cyc_trend_point)
	trend; /* in order, without empty steps; the step doubles as it fills */
	uint64_t trend_step_ns;
	union cyc_value *samples; /* one for each stamp that has its bit */
	size_t capacity;
};

/* Zero-initialise it. */
struct cyc_values {
	CYC_ARRAY(struct cyc_watched) variables;
	bool has_cycles;
	uint64_t cycles_error;
	CYC_ARRAY(struct cyc_sample_stamp) stamps; /* of the samples that are kept */
	uint64_t offered;                          /* samples that came to be kept */
	uint32_t halvings;                         /* one in 2^halvings of those is kept */
};

/* These return false when memory runs out. */
bool cyc_values_declare(struct cyc_values *values, const struct cyc_variable_event *event);
bool cyc_values_add(struct cyc_values *values, uint64_t at_ns, const struct cyc_values_event *event);

/* For the store, which adds up what it reads. row has a value for each of the first CYC_MAX_VARIABLES. */
void cyc_watched_add_sums(struct cyc_watched *variable, const struct cyc_value_sums *sums);
bool cyc_watched_add_trend(struct cyc_watched *variable, const struct cyc_trend_point *point,
			   uint64_t step_ns);
bool cyc_values_keep(struct cyc_values *values, const struct cyc_sample_stamp *stamp,
		     const union cyc_value *row, size_t limit_bytes);

/* How often the variables were read, kept or not. */
uint64_t cyc_values_count(const struct cyc_values *values);

/* Only if sums.finite is above 0. */
double cyc_watched_mean(const struct cyc_watched *variable);

/* Half the width of its 95% interval, which is at most the range of the values. */
double cyc_watched_mean_error(const struct cyc_watched *variable);

/* The variables stay declared. */
void cyc_values_clear(struct cyc_values *values);
void cyc_values_release(struct cyc_values *values);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_NAMES_H
#define CYC_RESULT_NAMES_H

#include "result/result.h"

/* The names that JSON, CSV and metrics use. They are promises. */
const char *cyc_method_name(enum cyc_method method);
const char *cyc_clock_source_name(enum cyc_clock_source source);
const char *cyc_drop_cause_name(enum cyc_drop_cause cause);
const char *cyc_irq_series_name(enum cyc_irq_series series);
const char *cyc_sample_state_name(enum cyc_sample_state state);

/* For people: "the target reset". */
const char *cyc_drop_cause_text(enum cyc_drop_cause cause);

#endif

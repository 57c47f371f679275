/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_OPTIONS_H
#define CYC_PROBE_OPTIONS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CYC_DEFAULT_SPEED_HZ 4000000
#define CYC_SPEED_AUTO UINT32_MAX
#define CYC_MAX_OPENOCD_CONFIGS 8

enum cyc_probe_kind {
	CYC_PROBE_ANY,
	CYC_PROBE_CMSIS_DAP,
	CYC_PROBE_JLINK,
	CYC_PROBE_STLINK,
	CYC_PROBE_OPENOCD,
};

/* Which probe, and which core behind it. All zero means the only probe and its first core. */
struct cyc_probe_options {
	enum cyc_probe_kind kind;
	char id[128]; /* a serial number, or OpenOCD's HOST:PORT */
	char usb_path[32];
	uint32_t core;
	bool has_ap;
	uint32_t ap;       /* its number; on ADIv6, its address */
	uint32_t speed_hz; /* or CYC_SPEED_AUTO */
	uint32_t swo_baud;
	const char *openocd_configs[CYC_MAX_OPENOCD_CONFIGS]; /* not owned */
	size_t openocd_config_count;
};

const char *cyc_probe_kind_name(enum cyc_probe_kind kind);

/* Each takes a value as a user types it. */
int cyc_probe_set_selector(struct cyc_probe_options *options, const char *text, struct cyc_error *err);
int cyc_probe_set_usb_path(struct cyc_probe_options *options, const char *text, struct cyc_error *err);
int cyc_probe_set_core(struct cyc_probe_options *options, const char *text, struct cyc_error *err);
int cyc_probe_set_ap(struct cyc_probe_options *options, const char *text, struct cyc_error *err);
int cyc_probe_set_speed(struct cyc_probe_options *options, const char *text, struct cyc_error *err);
int cyc_probe_set_swo(struct cyc_probe_options *options, const char *text, struct cyc_error *err);

#endif

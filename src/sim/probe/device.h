/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_PROBE_DEVICE_H
#define CYC_SIM_PROBE_DEVICE_H

#include "sim/config.h"

#define SIM_IN_ENDPOINT 0x81U
#define SIM_DEVICE_DESCRIPTOR_BYTES 18U

/* What a probe tells the host about itself. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one for each board
struct sim_device {
	uint16_t vendor, product_id, endpoint_size;
	const char *maker, *product, *interface;
	char serial[127]; /* empty if it has none */
	bool is_hid;
	bool packs_serial;                  /* as an old ST-Link/V2: two hex digits in each character */
	uint8_t out_endpoint, swo_endpoint; /* the second is 0 if there is none */
	uint64_t interval;                  /* nanoseconds between the packets of one endpoint */
	uint8_t descriptors[96];            /* the device's, then the configuration's */
	size_t descriptors_size;
	uint16_t release;
};

void sim_device_describe(struct sim_device *device, const struct sim_config *config);

/* Answers a control request in up to 256 bytes. Returns their number, or -1 for a stall. */
int sim_device_control(const struct sim_device *device, const uint8_t *setup, uint8_t *answer);

#endif

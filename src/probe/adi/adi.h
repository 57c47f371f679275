/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_ADI_ADI_H
#define CYC_PROBE_ADI_ADI_H

#include "probe/link.h"

/* The Arm Debug Interface (ADIv5, IHI 0031; ADIv6, IHI 0074), for the back ends that drive SWD themselves. */

/* A transfer's request, laid out as in CMSIS-DAP; the low four bits go on the wire. */
#define CYC_REQUEST_AP 0x01U
#define CYC_REQUEST_READ 0x02U
#define CYC_REQUEST_ADDRESS 0x0cU
#define CYC_REQUEST_MATCH 0x10U /* read until (word & mask) == value */
#define CYC_REQUEST_MASK 0x20U  /* no transfer: value is the mask from now on */

#define DP_DPIDR 0x0U
#define DP_ABORT 0x0U
#define DP_CTRL_STAT 0x4U
#define DP_SELECT 0x8U
#define DP_RDBUFF 0xcU
#define DP_TARGETSEL 0xcU

#define DPIDR_VERSION(dpidr) ((dpidr) >> 12 & 0xf)
#define DPIDR_VERSION_ADIV6 3

#define CTRL_ORUNDETECT 0x1U
#define CTRL_POWER_REQUESTS 0x50000000U

#define ABORT_DAPABORT 0x01U
#define ABORT_CLEAR_STICKY 0x1eU

#define AP_CSW 0x00U
#define AP_TAR 0x04U
#define AP_DRW 0x0cU
#define AP_BD0 0x10U
#define AP_IDR 0xfcU

#define CSW_INCREMENT 0x10U

/* An SWD transfer takes this many clocks, read or write. */
#define CYC_SWD_TRANSFER_CLOCKS 46

enum cyc_ack {
	CYC_ACK_OK = 1,
	CYC_ACK_WAIT = 2,
	CYC_ACK_FAULT = 4,
	CYC_ACK_NONE = 7,
};

struct cyc_transfer {
	uint32_t *into; /* for a read */
	uint32_t value;
	uint8_t request;
	uint8_t access; /* the index in its batch of the access that it serves */
};

struct cyc_adi;

/* What attaching needs of a probe. Each call is over when it returns. */
struct cyc_wire_ops {
	/* For a probe that wakes the debug port itself, in place of the next two. It sets dpidr. */
	int (*wake)(struct cyc_adi *adi, struct cyc_error *err);
	/* Drives up to 256 bits, lowest first. */
	int (*sequence)(struct cyc_adi *adi, const uint8_t *bits, size_t count, struct cyc_error *err);
	/* Writes TARGETSEL, which nobody acknowledges. */
	int (*select_target)(struct cyc_adi *adi, uint32_t id, struct cyc_error *err);
	/* Up to 8 plain reads and writes. It hides the posting of AP reads and repeats after WAIT. It fails
	 * with cyc_adi_fail(), and leaves sticky flags set. */
	int (*transfer)(struct cyc_adi *adi, const struct cyc_transfer *transfers, size_t count,
			struct cyc_error *err);
};

/* What the debug port's registers, and the probe's mask for waits, are known to hold. */
struct cyc_adi_cache {
	bool has_bank, has_tar, has_csw, has_mask;
	uint32_t mask;
	uint32_t bank; /* AP_CSW or AP_BD0 */
	uint32_t tar;
	bool increments;
};

/* A back end's struct begins with this. It sets wire, and detect_overruns if it cannot react to each ACK. */
struct cyc_adi {
	struct cyc_link link;
	const struct cyc_wire_ops *wire;
	bool detect_overruns;

	uint32_t dpidr;
	uint32_t target_id; /* on a multi-drop bus, else 0 */
	uint32_t ap_select; /* SELECT for the MEM-AP's first bank */
	uint32_t csw;
	bool keeps_awake; /* a vendor's port has been told to keep the MEM-AP powered */
	struct cyc_adi_cache cache;
};

/* Wakes and powers the debug port, and finds the core's MEM-AP. */
int cyc_adi_attach(struct cyc_adi *adi, const struct cyc_probe_options *options, struct cyc_error *err);

/* Takes the debug port's power away, which would keep some chips from sleeping, unless halting debug is on:
 * someone then counts on the debug logic. True if it did. */
bool cyc_adi_detach(struct cyc_adi *adi);
void cyc_adi_power_down(struct cyc_adi *adi);

/* One register of the debug port, or of the selected bank of an access port. */
int cyc_adi_read(struct cyc_adi *adi, uint32_t request, uint32_t *value, struct cyc_error *err);
int cyc_adi_write(struct cyc_adi *adi, uint32_t request, uint32_t value, struct cyc_error *err);

/* The register at an offset in a port, which select names as in DP_SELECT. */
int cyc_adi_read_port(struct cyc_adi *adi, uint32_t select, uint32_t offset, uint32_t *value,
		      struct cyc_error *err);

/* Attaches again to the same port. */
int cyc_adi_reattach(struct cyc_adi *adi, struct cyc_error *err);

/* After a transfer failed with status: makes the port usable again, as far as it answers. */
void cyc_adi_recover(struct cyc_adi *adi, int status);

/* Explains an ACK that is not OK. access is what was being done, or NULL. */
int cyc_adi_fail(uint32_t ack, const struct cyc_access *access, struct cyc_error *err);

/* Room for transfers that travel together. Sizes are counted as in CMSIS-DAP: a read takes 1 byte of the
 * request, anything else 5. */
struct cyc_packet {
	struct cyc_transfer *transfers;
	size_t max_transfers;
	size_t max_request_bytes;
	size_t max_reads;

	size_t count;
	size_t request_bytes;
	size_t reads;
};

/* A place in a batch; starts at zero. */
struct cyc_batch_cursor {
	size_t access;
	size_t word;
};

/* Fills the packet with as much of the batch as fits, and moves the cursor on. A packet holds the waits of at
 * most one group, and ends with that group. False if the group does not fit. */
bool cyc_adi_pack(struct cyc_adi *adi, struct cyc_batch *batch, struct cyc_batch_cursor *cursor,
		  struct cyc_packet *packet);

#endif

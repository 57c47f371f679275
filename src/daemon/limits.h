/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_LIMITS_H
#define CYC_DAEMON_LIMITS_H

/* The limits that docs/limits.md states. */

#include "base/clock.h"

#define CYC_MAX_BOARDS 64
#define CYC_MAX_BOARD_NAME 64
#define CYC_MAX_RATE_HZ 1000000

#define CYC_MAX_CONNECTIONS 256
/* Jobs, leases and profiles hold their connections for long, and must leave some for the rest. */
#define CYC_MAX_LONG_REQUESTS 192
#define CYC_IDLE_SECONDS 30

#define CYC_MAX_IMAGE_BYTES (64U << 20)
#define CYC_MAX_BODY_BYTES (96U << 20) /* an image in base64 */
#define CYC_MAX_BODIES_BYTES (256U << 20)

#define CYC_MAX_JOB_VALUES 1000
#define CYC_MAX_QUEUE 16
#define CYC_MAX_JOB_CALLS 1000000
#define CYC_MAX_JOB_NS (3600 * CYC_NS_PER_S)
#define CYC_MAX_LEASE_NS (12 * CYC_MAX_JOB_NS)
#define CYC_MAX_WAIT_NS (24 * CYC_MAX_JOB_NS)

#define CYC_MAX_RANGE_NS (366 * CYC_MAX_WAIT_NS)
#define CYC_MAX_REPLAYS 2
#define CYC_MAX_PROFILE_SECONDS 600
#define CYC_MAX_FUNCTION_LABELS 50

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_BYTES_H
#define CYC_BASE_BYTES_H

#include <stdint.h>

static inline uint16_t cyc_get_le16(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t cyc_get_le32(const uint8_t *bytes)
{
	return cyc_get_le16(bytes) | (uint32_t)cyc_get_le16(bytes + 2) << 16;
}

static inline uint64_t cyc_get_le64(const uint8_t *bytes)
{
	return cyc_get_le32(bytes) | (uint64_t)cyc_get_le32(bytes + 4) << 32;
}

static inline void cyc_put_le16(uint8_t *bytes, uint16_t value)
{
	bytes[0] = (uint8_t)value;
	bytes[1] = (uint8_t)(value >> 8);
}

static inline void cyc_put_le32(uint8_t *bytes, uint32_t value)
{
	cyc_put_le16(bytes, (uint16_t)value);
	cyc_put_le16(bytes + 2, (uint16_t)(value >> 16));
}

#endif

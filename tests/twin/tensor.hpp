/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ascend C's element types, tensors and queues, and a vector call that checks its arguments. */
#ifndef TWIN_TENSOR_HPP
#define TWIN_TENSOR_HPP

#include "runtime.hpp"

#include <csignal>
#include <cstdio>

struct half {
	uint16_t val;
};

namespace bfloat16
{
struct Bf16T {
	uint16_t val;
};
} // namespace bfloat16
using bfloat16_t = bfloat16::Bf16T;

/* The half of CANN 7.0. */
namespace float16
{
struct Fp16T {
	uint16_t val;
};
} // namespace float16

namespace float8_e4m3
{
struct Fp8e4m3T {
	uint8_t val;
};
} // namespace float8_e4m3

namespace float8_e5m2
{
struct Fp8e5m2T {
	uint8_t val;
};
} // namespace float8_e5m2

namespace hifloat8
{
struct Hif8T {
	uint8_t val;
};
} // namespace hifloat8

namespace AscendC
{
template <int bits, bool sign> struct integer_sub_type {
	uint8_t storage;
};
using int4b_t = integer_sub_type<4, true>;

constexpr uint32_t ONE_BLK_SIZE = 32;

struct TBuffAddr {
	uint32_t dataLen;
	uint32_t bufferAddr;
	uint8_t *absAddr;
};

template <typename T> struct LocalTensor {
	using PrimType = T;
	TBuffAddr address_;

	explicit LocalTensor(const TBuffAddr &address) : address_(address)
	{
	}

	template <size_t N>
	explicit LocalTensor(PrimType (&data)[N])
	    : address_{ sizeof(data), 0, reinterpret_cast<uint8_t *>(data) }
	{
	}

	LocalTensor operator[](uint32_t index) const
	{
		const uint32_t bytes = index * uint32_t(sizeof(PrimType));

		return LocalTensor(TBuffAddr{ address_.dataLen - bytes, address_.bufferAddr + bytes,
					      address_.absAddr + bytes });
	}
};

template <typename T> struct GlobalTensor {
	using PrimType = T;
	PrimType *address_;
	uint64_t bufferSize_ = 0;

	PrimType GetValue(int64_t index) const
	{
		return address_[index];
	}

	void SetValue(int64_t index, PrimType value) const
	{
		address_[index] = value;
	}

	/* As in the real thing, a slice keeps the length of the whole. */
	GlobalTensor operator[](uint64_t index) const
	{
		return { address_ + index, bufferSize_ };
	}
};

/* The reason goes through the buffer of stdout, and nothing flushes it. */
inline void FailCheck(const char *reason)
{
	printf("[ERROR][Block_%d][AI%c_%d] %s\n", int(block_idx), g_coreType == AIC_TYPE ? 'C' : 'V',
	       sub_block_idx, reason);
	(void)raise(SIGABRT);
}

enum class TBufState : uint8_t {
	FREE,
	OCCUPIED,
	ENQUE,
	DEQUE
};

struct TBufType {
	TBufState state;
	uint32_t address;
	uint32_t dataLen;
};

template <uint8_t count> struct TQue {
	static constexpr uint32_t length = 64;
	union {
		uint64_t value;
		uint8_t bufNum = count;
	};
	TBufType buffers[count] = {};
	TBufType *bufStart = buffers;
	uint8_t memory[count * length] = {};

	TQue()
	{
		for (uint32_t i = 0; i < count; i++)
			buffers[i] = { TBufState::FREE, i * length, length };
	}

	template <typename T> LocalTensor<T> Change(TBufState from, TBufState to)
	{
		for (TBufType &buffer : buffers) {
			if (buffer.state == from) {
				buffer.state = to;
				return LocalTensor<T>(
					TBuffAddr{ length, buffer.address, memory + buffer.address });
			}
		}
		FailCheck("the queue has no such buffer");
		return LocalTensor<T>(TBuffAddr{});
	}

	template <typename T> LocalTensor<T> AllocTensor()
	{
		return Change<T>(TBufState::FREE, TBufState::OCCUPIED);
	}

	template <typename T> void EnQue()
	{
		Change<T>(TBufState::OCCUPIED, TBufState::ENQUE);
	}

	template <typename T> LocalTensor<T> DeQue()
	{
		return Change<T>(TBufState::ENQUE, TBufState::DEQUE);
	}
};

/* Checks as the real one does, and computes nothing. */
template <typename T> void Abs(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uint32_t &count)
{
	if (count * sizeof(T) > dst.address_.dataLen || count * sizeof(T) > src.address_.dataLen)
		FailCheck("Failed to pass Abs calcount mode check.");
	if (src.address_.bufferAddr % ONE_BLK_SIZE != 0)
		standin::report("ErrorRead4", src.address_.absAddr);
}
} // namespace AscendC

#endif

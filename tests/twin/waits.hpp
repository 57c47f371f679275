/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls of Ascend C that wait by polling global memory, and the server behind Matmul. */
#ifndef TWIN_WAITS_HPP
#define TWIN_WAITS_HPP

#include "operator.hpp"

#include <ctime>

namespace AscendC
{
inline int32_t Peek(const int32_t *cell)
{
	return __atomic_load_n(cell, __ATOMIC_SEQ_CST);
}

inline void Poke(int32_t *cell, int32_t value) // NOLINT(readability-non-const-parameter)
{
	__atomic_store_n(cell, value, __ATOMIC_SEQ_CST);
}

/* Each of these ends when the cell is no longer 0. */
#define TWIN_POLLS(name)                                                                                     \
	void name(const int32_t *cell)                                                                       \
	{                                                                                                    \
		while (Peek(cell) == 0) {                                                                    \
		}                                                                                            \
	}

template <bool isAIVOnly> TWIN_POLLS(IBWait);
template <bool isAIVOnly> TWIN_POLLS(IBSet);
inline TWIN_POLLS(AllocMessageImpl);
inline TWIN_POLLS(WaitPreBlockCalc);

template <int pipeMode> struct GroupBarrier {
	static TWIN_POLLS(Wait);
};

template <typename Message> struct CubeResGroupHandle {
	static TWIN_POLLS(AllocMessage);
};

inline void DataCopy(const GlobalTensor<int32_t> &dst, int32_t addend)
{
	ProcessLock::Write();
	dst.SetValue(0, dst.GetValue(0) + addend);
	ProcessLock::Unlock();
}

/* A vector's cell in the workspace holds one of these. */
enum KfcMessage : int32_t {
	KFC_NONE,
	KFC_ITERATE,
	KFC_QUIT
};
constexpr uint16_t KFC_DONE_FLAG = 7;

struct Matmul {
	GlobalTensor<int32_t> workspace;
	GlobalTensor<int32_t> product;

	int32_t *Cell(int32_t sub) const
	{
		return workspace.address_ + block_idx * 2 + sub;
	}

	void IterateAll() const
	{
		Poke(Cell(sub_block_idx), KFC_ITERATE);
		CrossCoreWaitFlag(KFC_DONE_FLAG);
	}
};

template <uint8_t enableHardPoll = 0> struct KfcServer {
	int32_t quitSize = 0;
	int32_t served = 0;

	bool isRun() const
	{
		return quitSize < 2;
	}

	/* Takes longer than all the turns that a verdict of deadlock needs. */
	void RunAux(const Matmul &mm)
	{
		for (const clock_t start = clock(); block_idx == 0 && clock() < start + CLOCKS_PER_SEC / 8;) {
		}
		mm.product.SetValue(block_idx, 42);
		if (++served % 2 == 0)
			CrossCoreSetFlag(2, KFC_DONE_FLAG);
	}

	void Run(const Matmul &mm)
	{
		for (int32_t sub = 0; sub < 2; sub++) {
			const int32_t message = Peek(mm.Cell(sub));

			if (message != KFC_NONE)
				Poke(mm.Cell(sub), KFC_NONE);
			if (message == KFC_ITERATE)
				RunAux(mm);
			quitSize += message == KFC_QUIT ? 1 : 0;
		}
	}
};

struct KfcCommClient {
	const Matmul &mm;

	~KfcCommClient()
	{
		Poke(mm.Cell(sub_block_idx), KFC_QUIT);
	}
};
} // namespace AscendC

/* The cube stays on the user's line until its vectors have left the kernel. */
#define REGIST_MATMUL_OBJ(mm)                                                                                \
	if (g_coreType == AIC_TYPE) {                                                                        \
		AscendC::KfcServer<> server;                                                                 \
		while (server.isRun())                                                                       \
			server.Run(mm);                                                                      \
		return;                                                                                      \
	}                                                                                                    \
	const AscendC::KfcCommClient client                                                                  \
	{                                                                                                    \
		mm                                                                                           \
	}

#endif

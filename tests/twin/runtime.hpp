/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stand-in's libcpudebug.so exports. Names and types are those of the Ascend C CPU runtime. */
#ifndef TWIN_RUNTIME_HPP
#define TWIN_RUNTIME_HPP

#include <cstddef>
#include <cstdint>
#include <string>

/* A runtime of some other release, in which the debugger finds no name that it knows. */
#ifdef TWIN_RENAMED
#define block_idx rt_a
#define block_num rt_b
#define g_coreType rt_c
#define sub_block_idx rt_d
#define g_taskRation rt_e
#define g_processNum rt_f
#define g_mainPid rt_g
#define g_kernelMode rt_h
#define get_process_num rt_i
#define set_block_dim rt_j
#define set_core_type rt_k
#define set_ffts_base_addr rt_l
#define ffts_cross_core_sync rt_m
#define wait_flag_dev rt_n
#endif

enum class KernelMode {
	MIX_MODE,
	AIC_MODE,
	AIV_MODE,
	MIX_AIC_1_1
};
enum CoreType : int32_t {
	MIX_TYPE,
	AIC_TYPE,
	AIV_TYPE
};
enum pipe_t {
	PIPE_S,
	PIPE_MTE3,
	PIPE_FIX
};

extern int64_t block_idx, block_num;
extern int32_t g_coreType, sub_block_idx, g_taskRation, g_processNum, g_mainPid;
extern KernelMode g_kernelMode;

int32_t get_process_num();
void set_block_dim(int32_t slot);
void set_core_type(int32_t slot);
void set_ffts_base_addr(uint64_t address);
void ffts_cross_core_sync(pipe_t pipe, uint64_t message);
void wait_flag_dev(uint16_t flag);
/* The form of architecture 3510. */
void wait_flag_dev(pipe_t pipe, uint16_t flag);

namespace AscendC
{
void SetKernelMode(KernelMode mode);
void *GmAlloc(size_t size);
void GmFree(void *memory);
void CheckGmValied();
void CheckSyncState();
void InstallHandlers();
void ResetSyncCounters();
std::string GetCoreName(int32_t slot);

/* Held by an atomic copy. Its readers and writers are all the cores. */
struct ProcessLock {
	static void Create();
	static void Write();
	static void Unlock();
};
} // namespace AscendC

/* What the real runtime fixes when it is built, or keeps secret. */
namespace standin
{
enum class Wait {
	spin,
	yield,
	poll,
	sleep
};
void configure(bool coupled, Wait wait);
/* Adds an error and the caller's backtrace to this core's log in npuchk/, as the checker does. */
void report(const char *code, const void *address);
} // namespace standin

#endif

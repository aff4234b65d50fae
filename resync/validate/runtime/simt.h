// What a kernel built for the host asks of the emulator.
#pragma once

namespace simt {

enum Op {
    SYNCWARP, BALLOT, ANY, ALL, MATCH, SHFL, UP, DOWN, XOR,  // these name their lanes with a mask
    ACTIVEMASK,
    SYNC, COUNT, AND, OR, UNALIGNED,  // block barriers
    STEP,                             // no call: the thread only lets others run
};

using Bits = unsigned long long;

Bits wait(Op op, unsigned mask = 0, Bits value = 0, int lane = 0, int width = 32);
unsigned thread_rank();
void* dynamic_shared();
void begin_atomic(const volatile void* address, unsigned size);
void end_atomic();
[[noreturn]] void unsupported(const char* what);
[[noreturn]] void trap(const char* what);

// The condition of an endless loop. A real test gives lanes that `continue` a place to wait for the rest.
extern const bool always;

// Generated for each kernel.
void launch(void** arguments);
extern void* const globals[];

}  // namespace simt

// What a kernel built for the host asks of the emulator.
#pragma once

namespace simt {

enum Op {
    SYNCWARP, BALLOT, ANY, ALL, MATCH, SHFL, UP, DOWN, XOR,  // these name their lanes with a mask
    COUNTED, ARRIVE,                                         // a warp comes to a barrier with a count, and waits or not
    ACTIVEMASK,
    SYNC, COUNT, AND, OR, UNALIGNED,  // block barriers
    STEP,                             // no call: the thread only lets others run
};

using Bits = unsigned long long;

// For a barrier, `lane` is its id and `width` its count.
Bits wait(Op op, unsigned mask = 0, Bits value = 0, int lane = 0, int width = 32);
unsigned thread_rank();
void* dynamic_shared();
void begin_atomic(const volatile void* address, unsigned size);
void end_atomic();
void note_launch_bound(int threads);
[[noreturn]] void unsupported(const char* what);
[[noreturn]] void trap(const char* what);

// The condition of an endless loop. A real test gives lanes that `continue` a place to wait for the rest.
extern const bool always;

}  // namespace simt

// Generated for each kernel.
extern "C" void resync_launch(void** arguments);
extern "C" void* const resync_variables[];

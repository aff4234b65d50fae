// Where a running kernel enters the emulator: its collective calls, and the hooks that the compiler adds.
#include <cstring>

#include "emulator.h"

namespace simt {

extern const bool always = true;
long steps_left, step_limit;
unsigned long moment;

namespace {

bool in_atomic;
std::vector<Store> held_stores;

bool has_happened(const Store& store) { return std::memcmp(store.address, store.bytes.data(), store.bytes.size()); }

void step(void* frame) {
    if (++steps_taken == step_limit) fault(Fault::HANG, "it did not finish in " + std::to_string(step_limit) + " steps");
    if (!lock_step && --steps_left > 0) return;
    threads[current].op = STEP;
    suspend(frame);
}

Site site_of(void* frame) {
    const auto own = static_cast<uintptr_t*>(frame);
    return {reinterpret_cast<uintptr_t*>(own[0])[1], own[1]};
}

void on_read(const char* address, size_t size, void* frame) {
    if (in_atomic || on_a_stack(address)) return;
    // Copying a struct announces the store, then the load, and only then does both.
    Store& store = threads[current].announced;
    if (store.address && has_happened(store)) settle_store();
    step(frame);
    if (store.address) store.bytes.assign(store.address, store.bytes.size());
    check_bounds(address, size, false, frame);
    record_access(current, address, size, false, site_of(frame));
}

void on_write(char* address, size_t size, void* frame) {
    if (in_atomic || on_a_stack(address)) return;
    settle_store();
    step(frame);
    check_bounds(address, size, true, frame);
    Store& store = threads[current].announced;
    store.bytes.assign(address, size);
    threads[current].stored = {address, size, moment += !lock_step};
    store.address = address, store.site = site_of(frame);
}

// Static initializers are instrumented too, and run before there is any thread.
bool running(void* frame) { return on_a_stack(frame); }

}  // namespace

// A hook comes before its access, so the value of a store is known only at the next one.
// A store that changes nothing is no hazard: many threads may raise one flag.
void settle_store() {
    Store& store = threads[current].announced;
    if (!store.address) return;
    if (has_happened(store)) {
        record_access(current, store.address, store.bytes.size(), true, store.site);
        if (lock_step) {  // take it back until every lane has done its loads
            for (size_t i = 0; i < store.bytes.size(); ++i) std::swap(store.address[i], store.bytes[i]);
            held_stores.push_back(store);
        }
    }
    store.address = nullptr;
}

void commit_stores() {
    for (const Store& store : held_stores) std::memcpy(store.address, store.bytes.data(), store.bytes.size());
    for (const Store& store : held_stores)
        if (has_happened(store)) notice(is_shared(store.address) ? Sign::COLLISION : Sign::OVERLAP);
    held_stores.clear();
    ++moment;
}

Bits wait(Op op, unsigned mask, Bits value, int lane, int width) {
    settle_store();
    Thread& thread = threads[current];
    thread.state = Thread::WAITING;
    thread.op = op, thread.mask = mask, thread.value = value, thread.lane = lane, thread.width = width;
    suspend(__builtin_frame_address(0));
    return thread.result;
}

void begin_atomic(const volatile void* address, unsigned size) {
    settle_store();
    step(__builtin_frame_address(0));
    check_bounds(static_cast<const char*>(const_cast<const void*>(address)), size, true, __builtin_frame_address(0));
    in_atomic = true;
    notice(Sign::ATOMICS);
}

void end_atomic() { in_atomic = false; }

unsigned thread_rank() { return current; }

void unsupported(const char* what) {
    fault(Fault::UNSUPPORTED, what + (" at " + located(position_of(__builtin_frame_address(0)))));
}

void trap(const char* what) {
    fault(Fault::MEMORY, thread_name(current) + " " + what + " at " + located(position_of(__builtin_frame_address(0))));
}

#define FRAME __builtin_frame_address(0)
#define ACCESS_HOOKS(prefix, suffix, parameters, size, alignment)                        \
    void __tsan_##prefix##read##suffix parameters {                                      \
        if (uintptr_t(address) % (alignment)) notice(Sign::MISALIGNED);                  \
        if (running(FRAME)) on_read(address, size, FRAME);                               \
    }                                                                                    \
    void __tsan_##prefix##write##suffix parameters {                                     \
        if (uintptr_t(address) % (alignment)) notice(Sign::MISALIGNED);                  \
        if (running(FRAME)) on_write(address, size, FRAME);                              \
    }
#define SIZED_HOOKS(size)                                            \
    ACCESS_HOOKS(, size, (char* address), size, size < 8 ? size : 8) \
    ACCESS_HOOKS(unaligned_, size, (char* address), size, 1)

extern "C" {
SIZED_HOOKS(1) SIZED_HOOKS(2) SIZED_HOOKS(4) SIZED_HOOKS(8) SIZED_HOOKS(16)
ACCESS_HOOKS(, _range, (char* address, size_t size), size, 1)

void __sanitizer_cov_trace_pc() {
    if (in_atomic || !running(FRAME)) return;
    cover(reinterpret_cast<uintptr_t>(__builtin_return_address(0)), RAN);
    settle_store();
    step(FRAME);
}

// Some code runs past the end of a row on purpose, so this is no fault.
void __ubsan_handle_out_of_bounds(void*, void*) { notice(Sign::SUBSCRIPT); }

void __tsan_init() {}
void __tsan_vptr_update(void**, void*) {}
}

}  // namespace simt

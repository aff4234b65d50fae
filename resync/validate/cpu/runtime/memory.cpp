// Bounds of buffers and shared memory, and races.
//
// `__shared__` is `thread_local` here, so the program's thread-local segment holds just the shared variables.
// A race on shared memory is a fault. Threads that meet in a buffer are only noticed, and only in lock step.
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>

#include "emulator.h"

extern "C" char _end[];

namespace simt {
namespace {

constexpr size_t MARGIN = 1 << 28, SHARED_MARGIN = 1 << 13;
constexpr uintptr_t FIRST_ADDRESS = 1ul << 44, SPACING = 1ul << 32;
constexpr int DYNAMIC_SHARED = -1, STATIC_SHARED = -2;  // in place of a region's index

struct Access {
    unsigned epoch, clock, phase;
    int thread;
    Site site;
    unsigned long moment;
};

// Two readers stand for all of them. That can miss a race in one schedule, but never invents one.
struct History {
    Access write, reads[2];
};

struct Area {
    std::string name;
    int region;
    char* begin;
    size_t size, element_size, margin;
    size_t grain;      // how many bytes have one history
    History* history;  // null where nothing is followed
};

std::vector<Area> areas;
std::vector<const char*> guards;
Area* latest;
unsigned epoch = 1, first_epoch;  // now, and when the block began

char* reserve(size_t size, int protection, uintptr_t wanted = 0) {
    void* memory = mmap(reinterpret_cast<void*>(wanted), size + 1, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) fault(Fault::UNSUPPORTED, "a launch that needs so much memory");
    return static_cast<char*>(memory);
}

void add_area(Area area) {
    if (area.region < 0 || lock_step)
        area.history = reinterpret_cast<History*>(reserve((area.size / area.grain + 1) * sizeof(History), PROT_READ | PROT_WRITE));
    areas.push_back(area);
    latest = &areas.back();
}

bool holds(const Area& area, const char* address) { return size_t(address - area.begin) < area.size; }

Area* area_of(const char* address) {
    if (holds(*latest, address)) return latest;
    if (address < _end) return nullptr;  // one of the program's own variables
    for (Area& area : areas)
        if (holds(area, address)) return latest = &area;
    return nullptr;
}

// The area that an address is just outside of. Running off an end is commoner than starting too early.
const Area* area_near(const char* address) {
    const Area* nearest = nullptr;
    for (const Area& area : areas)
        if (size_t(address - area.begin + area.margin) < area.size + 2 * area.margin &&
            (!nearest || std::abs(address - area.begin - long(area.size)) < std::abs(address - nearest->begin - long(nearest->size))))
            nearest = &area;
    return nearest;
}

bool comes_before(const Access& earlier, int id, bool warps_keep_step) {
    if (earlier.epoch != epoch || earlier.thread == id) return true;
    if (earlier.thread / 32 != id / 32) return passed[id / 32][earlier.thread / 32] > earlier.phase;
    return warps_keep_step || threads[id].clock[earlier.thread % 32] > earlier.clock;
}

void check_order(const Area& area, const Access& earlier, const char* earlier_verb, const Access& later, const char* verb) {
    if (area.region >= 0) {
        if (earlier.epoch && earlier.epoch < first_epoch) notice(Sign::CROSSING);
        else if (!comes_before(earlier, later.thread, false)) notice(Sign::OVERLAP);
        return;
    }
    static bool has_raced;
    if (lock_step && !comes_before(earlier, later.thread, false)) notice_leaning(earlier.site), notice_leaning(later.site);
    if (comes_before(earlier, later.thread, lock_step) || has_raced) return;
    has_raced = true;
    std::string message = "race on shared memory: " + thread_name(later.thread) + " " + verb + " at " +
                          located({later.site.caller, later.site.own}) + " what thread " + std::to_string(earlier.thread) + " " +
                          earlier_verb + " at " + located({earlier.site.caller, earlier.site.own});
    if (!lock_step) fault(Fault::SYNC, message);
    doubt(message);
}

char* static_shared() {
    char* found;
    // The program comes before its libraries.
    dl_iterate_phdr([](dl_phdr_info* program, size_t, void* out) { return *static_cast<void**>(out) = program->dlpi_tls_data, 1; }, &found);
    return found;
}

}  // namespace

char* allocate(const std::string& name, int region, size_t size, size_t element_size) {
    // A kernel may compute with addresses, so both versions get the same.
    char* begin = reserve(size + 2 * MARGIN, PROT_NONE, FIRST_ADDRESS + (region + 1) * SPACING) + MARGIN;
    if (mprotect(begin, size, PROT_READ | PROT_WRITE)) fault(Fault::UNSUPPORTED, "a launch that needs so much memory");
    add_area({name, region, begin, size, element_size, MARGIN, element_size % 4 ? 1u : 4u, nullptr});
    return begin;
}

void create_shared(size_t dynamic_bytes, const std::vector<SharedVariable>& variables) {
    allocate("dynamic shared memory", DYNAMIC_SHARED, dynamic_bytes, 1);
    for (auto [offset, size, is_guard] : variables) {
        char* begin = static_shared() + offset;
        if (is_guard) guards.push_back(begin);
        else add_area({"a shared variable", STATIC_SHARED, begin, size, 1, SHARED_MARGIN, 1, nullptr});
    }
}

void* dynamic_shared() { return areas[0].begin; }

bool is_shared(const char* address) {
    const Area* area = area_of(address);
    return area && area->region < 0;
}

// Shared memory starts out undefined. Output that depends on it must differ between schedules.
void scramble_shared(bool clears) {
    first_epoch = epoch + 1;
    for (Area& area : areas)
        if (area.region < 0) std::fill_n(area.begin, area.size, schedule && !clears ? 0x40 + schedule : 0);
}

void check_bounds(const char* address, size_t size, bool writes, void* frame) {
    const Area* area = area_of(address);
    if (area ? holds(*area, address + size - 1) : address < _end || !(area = area_near(address))) return;
    if (std::count(guards.begin(), guards.end(), address)) return;
    long offset = address - area->begin, length = area->size, element = area->element_size;
    long index = offset < 0 ? (offset - element + 1) / element : std::max(offset, length) / element;
    std::fprintf(stderr, "outside %d %ld\n", area->region, index);
    fault(Fault::MEMORY, "out of bounds: " + thread_name(current) + (writes ? " writes " : " reads ") +
                             (area->region < 0 ? "byte " : "element ") + std::to_string(index) + " of " + area->name +
                             ", which has " + std::to_string(length / element) + ", at " + located(position_of(frame)));
}

void record_access(int id, const char* address, size_t size, bool writes, Site site) {
    Area* area = area_of(address);
    if (!area || !area->history) return;
    const Access access{epoch, threads[id].clock[id % 32], passed[id / 32][id / 32], id, site, moment};
    const size_t offset = address - area->begin;
    const auto& own = threads[id].stored;
    // With schedule 0, a store of zero leaves no trace.
    if (!writes && schedule && area->region < 0 && area->history[offset].write.epoch < first_epoch) notice(Sign::UNSET);
    for (size_t cell = offset / area->grain; cell <= (offset + size - 1) / area->grain; ++cell) {
        History& history = area->history[cell];
        // Threads may all store one value and read it back. Lanes that store different ones are a collision.
        const bool is_own = size_t(address - own.address) + size <= own.size && address >= own.address && history.write.moment <= own.moment;
        if (!(writes ? lock_step && history.write.moment == moment && history.write.epoch == epoch : is_own))
            check_order(*area, history.write, "wrote", access, writes ? "writes" : "reads");
        if (writes) {
            for (const Access& read : history.reads) check_order(*area, read, "read", access, "writes");
            history = {access, {}};
        } else {
            if (area->region < 0 && history.write.epoch < first_epoch) notice(Sign::UNDEFINED);
            history.reads[!comes_before(history.reads[0], id, false)] = access;
        }
    }
}

void order_block() { ++epoch; }

void order_lanes(int warp, unsigned lanes) {
    unsigned joined[32] = {};
    Thread* first = &threads[warp * 32];
    for (unsigned rest = lanes; rest; rest &= rest - 1) {
        int lane = __builtin_ctz(rest);
        ++first[lane].clock[lane];
        for (int i = 0; i < 32; ++i) joined[i] = std::max(joined[i], first[lane].clock[i]);
    }
    for (unsigned rest = lanes; rest; rest &= rest - 1) std::copy_n(joined, 32, first[__builtin_ctz(rest)].clock);
}

}  // namespace simt

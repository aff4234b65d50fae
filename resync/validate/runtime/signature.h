// Describes a kernel's parameters at compile time, as JSON that can be read from the binary without running it.
//
// A type is [size, alignment, [field...]]. A field is a letter of Python's struct module, or the type that it
// points to. Structs are flattened, and a class whose fields cannot be listed has none.
#pragma once

#include <type_traits>
#include <utility>

struct __half;

namespace resync_signature {

constexpr int MAX_FIELDS = 256;

struct Text {
    char characters[1 << 14] = {};
    int length = 0;
    constexpr void add(char c) { characters[length++] = c; }
    constexpr void add(const char* text) {
        while (*text) add(*text++);
    }
    constexpr void add_number(unsigned long number) {
        if (number > 9) add_number(number / 10);
        add(char('0' + number % 10));
    }
    constexpr void separate() {
        if (characters[length - 1] != '[') add(',');
    }
};

template <class T> constexpr char letter() {
    constexpr int width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    if (std::is_pointer_v<T>) return 'P';
    if (std::is_same_v<T, bool>) return '?';
    if (std::is_floating_point_v<T> || std::is_class_v<T>) return " efd"[width];
    return (std::is_unsigned_v<T> ? "BHIQ" : "bhiq")[width];
}

template <class T, bool FollowPointers> constexpr void add_type(Text& text);

template <class T, bool FollowPointers> constexpr void add_field(Text& text) {
    if constexpr (std::is_pointer_v<T> && FollowPointers) {
        using Target = std::remove_cv_t<std::remove_all_extents_t<std::remove_pointer_t<T>>>;
        add_type<std::conditional_t<std::is_object_v<Target>, Target, unsigned char>, false>(text);
    } else {
        text.separate(), text.add('"'), text.add(letter<T>()), text.add('"');
    }
}

// It converts to scalars alone, so a braced list of them runs through nested structs and arrays.
template <bool FollowPointers> struct Probe {
    Text* text;
    template <class T, class = std::enable_if_t<std::is_scalar_v<T>>> constexpr operator T() const {
        add_field<T, FollowPointers>(*text);
        return T();
    }
};

template <class T, std::size_t... I>
auto takes(std::index_sequence<I...>) -> decltype(void(T{(void(I), Probe<false>{})...}), std::true_type());
template <class T> std::false_type takes(...);

template <class T, int Low = 0, int High = MAX_FIELDS> constexpr int count_fields() {
    constexpr int middle = (Low + High + 1) / 2;
    if constexpr (Low == High) return Low;
    else if constexpr (decltype(takes<T>(std::make_index_sequence<middle>()))::value)
        return count_fields<T, middle, High>();
    else return count_fields<T, Low, middle - 1>();
}

template <class T, bool FollowPointers, std::size_t... I>
constexpr void add_fields(Text& text, std::index_sequence<I...>) {
    (void)T{(void(I), Probe<FollowPointers>{&text})...};
}

template <class T, bool FollowPointers> constexpr void add_type(Text& text) {
    text.separate(), text.add('[');
    text.add_number(sizeof(T)), text.add(','), text.add_number(alignof(T)), text.add(",[");
    if constexpr (std::is_scalar_v<T> || std::is_same_v<T, __half>) add_field<T, FollowPointers>(text);
    else if constexpr (std::is_aggregate_v<T> && std::is_trivial_v<T>)
        add_fields<T, FollowPointers>(text, std::make_index_sequence<count_fields<T>()>());
    text.add(std::is_empty_v<T> ? "\"x\"]]" : "]]");
}

// An array variable is filled like the buffer behind a pointer.
template <class T>
using Filled = std::conditional_t<std::is_array_v<T>, std::remove_all_extents_t<T>*, std::remove_cv_t<T>>;

// [[types of the parameters], [types of the variables], [size of each variable that is an array, or 0]]
template <class... Variables, class... Parameters> constexpr Text describe(void (*)(Parameters...)) {
    Text text;
    text.add("resync signature "), text.add("[[");
    (add_type<Parameters, true>(text), ...);
    text.add("],[");
    (add_type<Filled<Variables>, true>(text), ...);
    text.add("],[");
    ((text.separate(), text.add_number(std::is_array_v<Variables> ? sizeof(Variables) : 0)), ...);
    text.add("]]");
    return text;
}

template <class... Parameters, std::size_t... I>
void call(void (*kernel)(Parameters...), void** arguments, std::index_sequence<I...>) {
    kernel(*static_cast<Parameters*>(arguments[I])...);
}

template <class... Parameters> void call(void (*kernel)(Parameters...), void** arguments) {
    call(kernel, arguments, std::index_sequence_for<Parameters...>());
}

}  // namespace resync_signature

// launch: grid=1 block=64 n=40
using Ref = int&;
struct View {
    int& r;
};
struct Handle {
    int* p;
    __device__ Handle(int& x) : p(&x) {}
};
struct Box {
    int v;
    __device__ int* where() { return &v; }
    __device__ void operator<<(int x) { v = x; }
    __device__ bool operator<(int bound) { return (v += 1000) - 1000 < bound; }
};
__device__ void set(int& r, int x) { r = x; }
__device__ int& same(int& r) { return r; }

__device__ void by_alias(int* count, int t, int n, int far) {
    int a = t;
    Ref r = a;
    if (a < n) {
        r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_deduced_reference(int* count, int t, int n, int far) {
    int a = t;
    decltype(auto) r = (a);
    if (a < n) {
        r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_reference_in_braces(int* count, int t, int n, int far) {
    int a = t;
    int& r{a};
    if (a < n) {
        r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_reference_in_parentheses(int* count, int t, int n, int far) {
    int a = t;
    int& r(a);
    if (a < n) {
        r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_original_of_an_alias(int* count, int t, int n, int far) {
    int a = t;
    Ref r = a;
    if (r < n) {
        a = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_call_in_a_lambda(int* count, int t, int n, int far) {
    int a = t;
    auto move = [&] { set(a, far); };
    if (a < n) {
        move();
        __syncthreads();
        ++*count;
    }
}

__device__ void by_reference_field(int* count, int t, int n, int far) {
    int a = t;
    View view = {a};
    if (a < n) {
        view.r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_constructor(int* count, int t, int n, int far) {
    int a = t;
    Handle handle(a);
    if (a < n) {
        *handle.p = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_returned_reference(int* count, int t, int n, int far) {
    int a = t;
    int& r = same(a);
    if (a < n) {
        r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_returned_pointer(int* count, int t, int n, int far) {
    Box box = {t};
    int* p = box.where();
    if (box.v < n) {
        *p = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_bound_choice(int* count, int t, int n, int far) {
    int a = t, b = 0;
    int& r = n ? a : b;
    if (a < n) {
        r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_assigned_choice(int* count, int t, int n, int far) {
    int a = t, b = 0;
    if (a < n) {
        (n ? a : b) = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_passed_choice(int* count, int t, int n, int far) {
    int a = t, b = 0;
    if (a < n) {
        set(n ? a : b, far);
        __syncthreads();
        ++*count;
    }
}

__device__ void by_cast(int* count, int t, int n, int far) {
    int a = t;
    unsigned& r = reinterpret_cast<unsigned&>(a);
    if (a < n) {
        r = far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_binding(int* count, int t, int n, int far) {
    int2 a = {t, 0};
    auto& [x, y] = a;
    if (a.x < n) {
        x = far + y;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_stream(int* count, int t, int n, int far) {
    Box box = {t};
    if (box.v < n) {
        box << far;
        __syncthreads();
        ++*count;
    }
}

__device__ void by_comparison(int* count, int t, int n, int far) {
    Box box = {t};
    if (box < n) {
        __syncthreads();
        ++*count;
    }
}

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    by_alias(out + t, t, n, n + in[t]);
    by_deduced_reference(out + t, t, n, n + in[t]);
    by_reference_in_braces(out + t, t, n, n + in[t]);
    by_reference_in_parentheses(out + t, t, n, n + in[t]);
    by_original_of_an_alias(out + t, t, n, n + in[t]);
    by_call_in_a_lambda(out + t, t, n, n + in[t]);
    by_reference_field(out + t, t, n, n + in[t]);
    by_constructor(out + t, t, n, n + in[t]);
    by_returned_reference(out + t, t, n, n + in[t]);
    by_returned_pointer(out + t, t, n, n + in[t]);
    by_bound_choice(out + t, t, n, n + in[t]);
    by_assigned_choice(out + t, t, n, n + in[t]);
    by_passed_choice(out + t, t, n, n + in[t]);
    by_cast(out + t, t, n, n + in[t]);
    by_binding(out + t, t, n, n + in[t]);
    by_stream(out + t, t, n, n + in[t]);
    by_comparison(out + t, t, n, n + in[t]);
}

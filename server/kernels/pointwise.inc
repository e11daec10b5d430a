// The logic of every jet kernel, written once. A backend includes this file inside its own
// namespace, after defining PINNION_KERNEL, PINNION_UNROLL and `Lanes<T>`: a number type V with
// + - *, and Load, Store, Set, SinCos and Tanh.

// One point's (or vector's) coefficients in a jet array.
template <class T>
class RealJet {
 public:
  using L = Lanes<T>;
  using Number = typename L::V;

  PINNION_KERNEL RealJet(const Jets& jets, int64_t offset, int64_t stride)
      : first_(static_cast<T*>(jets.value) + offset), stride_(stride) {}
  PINNION_KERNEL Number operator[](int c) const { return L::Load(first_ + c * stride_); }
  PINNION_KERNEL void Put(int c, Number v) const { L::Store(v, first_ + c * stride_); }
  PINNION_KERNEL static Number Zero() { return L::Set(0); }

  PINNION_KERNEL static void Begin(Activation f, const RealJet& z, const RealJet& y,
                                   const RealJet& p) {
    Number value, slope;
    if (f == Activation::kSin) {
      L::SinCos(z[0], value, slope);
    } else {
      value = L::Tanh(z[0]);
      slope = L::Set(1) - value * value;
    }
    y.Put(0, value);
    p.Put(0, slope);
  }

 private:
  T* first_;
  int64_t stride_;
};

template <class V>
struct Dual {
  V value, tangent;

  PINNION_KERNEL Dual operator+(const Dual& b) const {
    return {value + b.value, tangent + b.tangent};
  }
  PINNION_KERNEL Dual operator-(const Dual& b) const {
    return {value - b.value, tangent - b.tangent};
  }
  PINNION_KERNEL Dual operator*(const Dual& b) const {
    return {value * b.value, value * b.tangent + tangent * b.value};
  }
  PINNION_KERNEL Dual operator*(const V& k) const { return {value * k, tangent * k}; }
};

// Values come from the kept primal pass. Only tangents are stored, so the compiler drops the rest.
template <class T>
class DualJet {
 public:
  using L = Lanes<T>;
  using Number = Dual<typename L::V>;

  PINNION_KERNEL DualJet(const Jets& jets, int64_t offset, int64_t stride)
      : value_(jets, offset, stride), tangent_({jets.tangent, nullptr}, offset, stride) {}
  PINNION_KERNEL Number operator[](int c) const { return {value_[c], tangent_[c]}; }
  PINNION_KERNEL void Put(int c, const Number& v) const { tangent_.Put(c, v.tangent); }
  PINNION_KERNEL static Number Zero() { return {L::Set(0), L::Set(0)}; }

  PINNION_KERNEL static void Begin(Activation f, const DualJet& z, const DualJet& y,
                                   const DualJet& p) {
    const auto bend = y.value_[0] * (f == Activation::kSin ? L::Set(-1) : L::Set(-2) * p.value_[0]);
    y.tangent_.Put(0, p.value_[0] * z.tangent_[0]);
    p.tangent_.Put(0, bend * z.tangent_[0]);
  }

 private:
  RealJet<T> value_, tangent_;
};

template <class Jet>
PINNION_KERNEL typename Jet::Number Sum(const JetRule& rule, int c, const Jet& left,
                                        const Jet& right) {
  auto sum = Jet::Zero();
  for (int k = rule.start[c], end = rule.start[c + 1]; k < end; ++k) {
    const JetProduct& product = rule.products[k];
    sum = sum + left[product.left] * Jet::L::Set(product.factor) * right[product.right];
  }
  return sum;
}

template <class Jet>
PINNION_KERNEL void Apply(const Activate& k, int64_t row, int64_t point) {
  const int64_t offset = row * k.table.size * k.points + point;
  const Jet z(k.z, offset, k.points), y(k.y, offset, k.points), p(k.p, offset, k.points);
  Jet::Begin(k.function, z, y, p);
  for (int c = 1; c < k.table.size; ++c) {
    y.Put(c, Sum(k.table.chain, c, z, p));
    // cos' = -sin, and tanh' = 1 - tanh^2.
    p.Put(c, Jet::Zero() - (k.function == Activation::kSin ? Sum(k.table.chain, c, z, y)
                                                           : Sum(k.table.square, c, y, y)));
  }
}

template <class Jet>
PINNION_KERNEL void Apply(const Adjoint& k, int64_t row, int64_t point) {
  const int64_t offset = row * k.table.size * k.points + point;
  const Jet y_bar(k.y_bar, offset, k.points), p(k.p, offset, k.points);
  const Jet z_bar(k.z_bar, offset, k.points);
  // Coefficient c reads only those from c up, so ascending order works in place.
  for (int c = 0; c < k.table.size; ++c) z_bar.Put(c, Sum(k.table.adjoint, c, y_bar, p));
}

template <class T>
PINNION_KERNEL void At(const Activate& k, int64_t row, int64_t point) {
  k.z.tangent ? Apply<DualJet<T>>(k, row, point) : Apply<RealJet<T>>(k, row, point);
}

template <class T>
PINNION_KERNEL void At(const Adjoint& k, int64_t row, int64_t point) {
  k.p.tangent ? Apply<DualJet<T>>(k, row, point) : Apply<RealJet<T>>(k, row, point);
}

template <class T>
PINNION_KERNEL void At(const Outer& k, int64_t row, int64_t point) {
  using L = Lanes<T>;
  const int64_t jet = k.coefficients * k.stride;
  const T* left = static_cast<const T*>(k.left) + row / k.inputs * jet + point;
  const T* right = static_cast<const T*>(k.right) + row % k.inputs * jet + point;
  auto sum = L::Load(left) * L::Load(right);
  for (int64_t c = k.stride; c < jet; c += k.stride) {
    sum = sum + L::Load(left + c) * L::Load(right + c);
  }
  L::Store(sum, static_cast<T*>(k.out) + row * k.out_stride + point);
}

template <class T, int Count>
PINNION_KERNEL void MultiplyRows(const Multiply& k, int64_t first, int64_t point) {
  using L = Lanes<T>;
  const T* column = static_cast<const T*>(k.matrix) + first * k.output_stride;
  const T* in = static_cast<const T*>(k.in) + point;
  T* out = static_cast<T*>(k.out) + first * k.points + point;
  typename L::V sums[Count];
  PINNION_UNROLL
  for (int o = 0; o < Count; ++o) sums[o] = k.add ? L::Load(out + o * k.points) : L::Set(0);
  for (int64_t i = 0; i < k.inputs; ++i, in += k.points, column += k.input_stride) {
    const auto x = L::Load(in);
    PINNION_UNROLL
    for (int o = 0; o < Count; ++o) sums[o] = sums[o] + L::Set(column[o * k.output_stride]) * x;
  }
  PINNION_UNROLL
  for (int o = 0; o < Count; ++o) L::Store(sums[o], out + o * k.points);
}

template <class T>
PINNION_KERNEL void At(const Multiply& k, int64_t row, int64_t point) {
  int64_t first = row * Multiply::kBand;
  if (first + Multiply::kBand <= k.outputs) return MultiplyRows<T, Multiply::kBand>(k, first, point);
  for (; first + 2 <= k.outputs; first += 2) MultiplyRows<T, 2>(k, first, point);
  if (first < k.outputs) MultiplyRows<T, 1>(k, first, point);
}

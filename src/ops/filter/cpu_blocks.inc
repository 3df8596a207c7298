// The sums of long windows of floats, at a fixed cost each and with no subtraction. Part of
// cpu_box.cpp.
//
// After van Herk, and Gil and Werman: a line is cut into blocks as long as the window, from the
// destination's first pixel on. A window is then the tail of one block, added from its end, plus
// the head of the next, added from its start. Heads and tails are added in f64 and rounded once, so
// their error does not grow with the window.

/// A sum in f64 for each lane of numbers that may be narrower.
template <class Sum>
struct RunningSums {
  static constexpr int kParts = kLanes<Sum> / kLanes<double>;
  static constexpr Tag<double> kWide{};
  static constexpr hn::Rebind<Sum, Tag<double>> kPart{};

  LANE_FN RunningSums() {
    for (auto& part : parts) part = hn::Zero(kWide);
  }
  LANE_FN explicit RunningSums(const double* saved) {
    for (int i = 0; i < kParts; ++i) parts[i] = hn::Load(kWide, saved + i * kLanes<double>);
  }
  LANE_FN void save(double* to) const {
    for (int i = 0; i < kParts; ++i) hn::Store(parts[i], kWide, to + i * kLanes<double>);
  }

  template <class T>
  LANE_FN void add(const T* numbers) {
    if constexpr (std::is_same_v<T, Half>) {
      parts[0] += hn::PromoteLowerTo(kWide, load_reals(numbers));
      parts[1] += hn::PromoteUpperTo(kWide, load_reals(numbers));
    } else if constexpr (std::is_same_v<T, float>) {
      parts[0] += hn::PromoteTo(kWide, hn::LoadU(kPart, numbers));
      parts[1] += hn::PromoteTo(kWide, hn::LoadU(kPart, numbers + kLanes<double>));
    } else if constexpr (std::is_same_v<T, double>) {
      parts[0] += hn::LoadU(kWide, numbers);
    } else {
      const auto samples = hn::LoadU(hn::Rebind<T, Tag<double>>{}, numbers);
      parts[0] += hn::PromoteTo(kWide, hn::PromoteTo(hn::Rebind<int, Tag<double>>{}, samples));
    }
  }

  [[nodiscard]] LANE_FN Lanes<Sum> rounded() const {
    if constexpr (kParts == 1) {
      return parts[0];
    } else {
      return hn::Combine(Tag<Sum>{}, hn::DemoteTo(kPart, parts[1]), hn::DemoteTo(kPart, parts[0]));
    }
  }

  Lanes<double> parts[kParts];
};

/// Sums across a group of rows. Each sum waits for the one before it in its row, so the rows are
/// transposed to become the lanes of a vector.
template <class Sum>
class RowGroup {
 public:
  static constexpr int kRows = kLanes<Sum>;

  template <class T>
  RowGroup(const Stencil& stencil, std::type_identity<T> /*type*/)
      : stencil_(stencil),
        columns_(std::size_t{kRows} *
                 (round_up(stencil.source_samples(), kRows) + stencil.channels)),
        windows_(std::size_t{kRows} * round_up(stencil.row_samples(), kRows)),
        places_(stencil.row_samples() + stencil.halo()) {
    const int first_fill = round_up(stencil.source_samples(), kRows);
    for (int c = 0; c < stencil.channels && stencil.border == Border::constant; ++c) {
      std::fill_n(column(first_fill + c), kRows,
                  to_sum<Sum>(stencil.fill.sample<T>(c)) * stencil.window.height);
    }
    for (int i = 0; i < std::ssize(places_); ++i) {
      const Column at = stencil.column_at(i);
      places_[i] = column(at.index == kFillIndex ? first_fill + at.channel : at.index);
    }
  }

  /// Takes the sums of kRows of the source's columns, from x on, in each row.
  LANE_FN void set_columns(int x, const Sum (&square)[kRows][kRows]) {
    transpose(square[0], column(x), kRows * sizeof(Sum));
  }

  /// Rows that will soon be read or written.
  struct Soon {
    const std::byte* rows[kRows];
    std::ptrdiff_t sample_bytes;

    /// The rows take turns, so a call for each sample fetches all of them.
    LANE_FN void fetch(std::size_t sample) const {
      __builtin_prefetch(rows[sample % kRows] + sample * sample_bytes, 0, 2);
    }
  };

  /// Conversions bound it, so it has time to divide the sums and to fetch rows for other steps.
  HWY_NOINLINE HWY_FLATTEN void sum_across(Sum divisor, const Soon sources, const Soon results) {
    const Tag<Sum> d;
    const std::ptrdiff_t step = stencil_.channels;
    const int length = stencil_.window.width;
    const int width = stencil_.destination.width;
    for (int x = 0; x < width; x += length) {
      const int count = std::min(length, width - x);
      for (std::ptrdiff_t first = x * step; first < (x + 1) * step; ++first) {
        const Sum* const* columns = places_.data() + first;
        Sum* windows = windows_.data() + first * kRows;
        RunningSums<Sum> tail;
        for (int i = length - 1; i >= count; --i) tail.add(columns[i * step]);
        for (int i = count - 1; i >= 0; --i) {
          sources.fetch(first + i * step);
          tail.add(columns[i * step]);
          hn::Store(tail.rounded(), d, windows + i * step * kRows);
        }
        RunningSums<Sum> head;
        for (int i = 0; i < count; ++i) {
          results.fetch(first + i * step);
          if (i > 0) head.add(columns[(length - 1 + i) * step]);
          Sum* window = windows + i * step * kRows;
          hn::Store((head.rounded() + hn::Load(d, window)) / hn::Set(d, divisor), d, window);
        }
      }
    }
  }

  /// Gives the sums of `count` windows of each row, from sample `first` on.
  HWY_NOINLINE HWY_FLATTEN void get_windows(int first, int count, std::byte* rows,
                                            std::int64_t stride) {
    for (std::ptrdiff_t x = 0; x < count; x += kRows) {
      transpose(windows_.data() + (first + x) * kRows, rows + x * sizeof(Sum), stride);
    }
  }

 private:
  Sum* column(std::ptrdiff_t x) { return columns_.data() + x * kRows; }

  static LANE_FN void transpose(const Sum* square, void* to, std::int64_t stride) {
    transpose_square(Tag<Sum>{}, reinterpret_cast<const std::byte*>(square), kRows * sizeof(Sum),
                     static_cast<std::byte*>(to), stride);
  }

  const Stencil& stencil_;
  Buffer<Sum> columns_;  // The source's, and then each channel's fill.
  Buffer<Sum> windows_;
  std::vector<const Sum*> places_;  // Of the columns from the stencil's corner on.
};

/// Makes some rows of a box, the first of which starts a block.
template <class T>
class BlockSums {
 public:
  BlockSums(const Plan& plan, const SourceRows<T>& rows, int top, int bottom)
      : plan_(plan),
        rows_(rows),
        top_(top),
        bottom_(bottom),
        length_(plan.stencil.window.height),
        width_(plan.stencil.source_samples()),
        pitch_(round_up(width_, 2 * kRows) + kRows),  // It spreads a column over the cache's sets.
        ring_rows_(std::min(length_ + kRows, bottom - top)),
        tails_(pitch_ * (ring_rows_ + 1)),
        tail_totals_(pitch_),
        head_totals_(pitch_),
        group_(plan.stencil, std::type_identity<T>{}) {}

  void run() {
    for (int y = top_, block = top_; y < bottom_; y += kRows) {
      const int count = std::min(kRows, bottom_ - y);
      for (; block < y + count; block += length_) sum_tails(block);
      sum_down(y, count);
      sum_across(y);
      write(y, count);
    }
  }

 private:
  using Sum = std::conditional_t<kIsFloat<T>, RealFor<T>, double>;
  static constexpr int kRows = RowGroup<Sum>::kRows;

  /// Rows past the last share one to spare.
  Sum* tail(int y) {
    return tails_.data() + pitch_ * (y < bottom_ ? (y - top_) % ring_rows_ : ring_rows_);
  }

  /// Adds a vector of a row's samples, which may be cut short by its end.
  LANE_FN void add_samples(RunningSums<Sum>& sums, const T* row, int x, int width) const {
    if (HWY_LIKELY(x + kRows <= width)) {
      constexpr int kSamplesAhead = 256 / sizeof(T);
      __builtin_prefetch(row + x + kSamplesAhead);
      return sums.add(row + x);
    }
    T last[kRows]{};
    std::copy(row + x, row + width, last);
    sums.add(last);
  }

  HWY_NOINLINE HWY_FLATTEN void sum_tails(int block) {
    constexpr int kRowsAtOnce = 4;
    const int width = width_;
    double* totals = tail_totals_.data();
    std::fill_n(totals, pitch_, 0);
    for (int y = block + length_ - 1; y >= block; y -= kRowsAtOnce) {
      const int count = std::min(kRowsAtOnce, y - block + 1);
      const T* from[kRowsAtOnce]{};
      Sum* to[kRowsAtOnce]{};
      for (int i = 0; i < count; ++i) from[i] = rows_[y - i], to[i] = tail(y - i);
      for (int x = 0; x < width; x += kRows) {
        RunningSums<Sum> sums(totals + x);
        for (int i = 0; i < count; ++i) {
          add_samples(sums, from[i], x, width);
          hn::Store(sums.rounded(), Tag<Sum>{}, to[i] + x);
        }
        sums.save(totals + x);
      }
    }
  }

  HWY_NOINLINE HWY_FLATTEN void sum_down(int top, int count) {
    const T* entering[kRows]{};  // Null where a block starts.
    const Sum* tails[kRows]{};
    for (int i = 0; i < count; ++i) {
      if ((top + i - top_) % length_ != 0) entering[i] = rows_[top + i + length_ - 1];
      tails[i] = tail(top + i);
    }
    const int width = width_;
    double* totals = head_totals_.data();
    HWY_ALIGN Sum square[kRows][kRows]{};
    for (int x = 0; x < width; x += kRows) {
      RunningSums<Sum> heads(totals + x);
      for (int i = 0; i < count; ++i) {
        if (entering[i] == nullptr) {
          heads = {};
        } else {
          add_samples(heads, entering[i], x, width);
        }
        hn::Store(heads.rounded() + hn::Load(Tag<Sum>{}, tails[i] + x), Tag<Sum>{}, square[i]);
      }
      heads.save(totals + x);
      group_.set_columns(x, square);
    }
  }

  void sum_across(int top) {
    typename RowGroup<Sum>::Soon sources{{}, sizeof(T)};
    auto results = sources;
    for (int i = 0; i < kRows; ++i) {
      sources.rows[i] = reinterpret_cast<const std::byte*>(rows_[top + kRows + i + length_ - 1]);
      results.rows[i] = plan_.stencil.destination.row(top + i);
    }
    group_.sum_across(kIsFloat<T> ? plan_.finish.divisor : 1, sources, results);
  }

  HWY_NOINLINE void write(int top, int rows) {
    constexpr int kStripSamples = 256;
    const Stencil& stencil = plan_.stencil;
    Finish<Sum> finish = plan_.finish.as<Sum>();
    if (kIsFloat<T>) finish.divisor = 1;
    int first = 0;
    if (std::is_same_v<T, Sum> && rows == kRows && stencil.keep_channels == 0) {
      first = stencil.row_samples() / kRows * kRows;
      group_.get_windows(0, first, stencil.destination.row(top), stencil.destination.stride);
      if (first == stencil.row_samples()) return;
    }
    HWY_ALIGN Sum sums[kRows][kStripSamples]{};
    for (; first < stencil.row_samples(); first += kStripSamples) {
      const int count = std::min(kStripSamples, stencil.row_samples() - first);
      group_.get_windows(first, count, reinterpret_cast<std::byte*>(sums), sizeof sums[0]);
      for (int y = 0; y < rows; ++y) {
        write_results<T>(stencil, finish, top + y, first, count,
                         [&](std::ptrdiff_t x, Lanes<Sum>(&block)[kBlockVectors]) HWY_ATTR {
                           LANE_UNROLL
                           for (int v = 0; v < kBlockVectors; ++v)
                             block[v] = load_reals(sums[y] + x + v * kLanes<Sum>);
                         });
      }
    }
  }

  const Plan& plan_;
  const SourceRows<T>& rows_;
  int top_;
  int bottom_;
  int length_;
  int width_;
  std::size_t pitch_;
  int ring_rows_;
  Buffer<Sum> tails_;  // A ring of rows.
  Buffer<double> tail_totals_;
  Buffer<double> head_totals_;
  RowGroup<Sum> group_;
};

// Minima and maxima under rectangles: down the source's columns, and then across. Part of
// cpu_lowest.cpp.

constexpr int kGroupRows = 4;
constexpr int kMostTaps = 5;

/// Calls `body(d, x)` for vectors that cover `count` keys. The last may overlap the one before.
template <class Key, class Body>
LANE_FN void for_each_vector(std::ptrdiff_t count, const Body& body) {
  if (count < kLanes<Key>) {
    _Pragma("GCC unroll 1") for (std::ptrdiff_t x = 0; x < count; ++x)
        body(hn::CappedTag<Key, 1>{}, x);
    return;
  }
  const std::ptrdiff_t last = count - kLanes<Key>;
  for (std::ptrdiff_t x = 0; x < last; x += kLanes<Key>) body(Tag<Key>{}, x);
  body(Tag<Key>{}, last);
}

/// Writes the lowest keys under kGroupRows windows, one below the other, to rows `pitch` apart. The
/// windows share all but their first and last rows. A kHeight of 0 stands for any from 4 on.
/// It fetches as many rows of `ahead` meanwhile.
template <class Key, int kHeight>
HWY_NOINLINE HWY_FLATTEN void fold_group_down(const Order& any_order, const Key* const* samples,
                                              int any_height, int count, Key* keys,
                                              std::ptrdiff_t pitch, Plane ahead) {
  const int height = kHeight == 0 ? any_height : kHeight;
  constexpr int kOwn = kGroupRows - 1;
  const Key* tails[kOwn];
  const Key* heads[kOwn];
  std::copy_n(samples, kOwn, tails);
  std::copy_n(samples + height, kOwn, heads);
  const Key* shared_rows[2] = {samples[kOwn], samples[height - 1]};
  with_order<Key>(any_order, [&](const Order order) HWY_ATTR {
    for_each_vector<Key>(count, [&](auto d, std::ptrdiff_t x) HWY_ATTR {
      const auto load = [&](const Key* row)
                            HWY_ATTR { return keys_of(order, hn::LoadU(d, row + x)); };
      const auto store = [&](int y, auto lowest)
                             HWY_ATTR { hn::StoreU(lowest, d, keys + y * pitch + x); };
      LANE_UNROLL
      for (int y = 0; y < kGroupRows; ++y) __builtin_prefetch(ahead.row(y) + x * sizeof(Key));
      const auto third = load(tails[2]);
      const auto upper = lower(load(tails[1]), third);
      const auto first_head = load(heads[0]);
      const auto two_heads = lower(first_head, load(heads[1]));
      if constexpr (kHeight == 3) {
        store(0, lower(upper, load(tails[0])));
        store(1, lower(upper, first_head));
        store(2, lower(two_heads, third));
        store(3, lower(two_heads, load(heads[2])));
      } else {
        auto middle = lower(load(shared_rows[0]), load(shared_rows[1]));
        for (int y = kOwn + 1; y < height - 1; ++y) middle = lower(middle, load(samples[y]));
        const auto above = lower(middle, upper);
        const auto below = lower(middle, two_heads);
        store(0, lower(above, load(tails[0])));
        store(1, lower(above, first_head));
        store(2, lower(below, third));
        store(3, lower(below, load(heads[2])));
      }
    });
  });
}

/// Writes the samples of the lowest keys at kTaps places: `step` apart, but for the last.
template <class Key, int kTaps>
HWY_NOINLINE HWY_FLATTEN void fold_across(const Order& any_order, const Key* keys,
                                          std::ptrdiff_t step, std::ptrdiff_t last, int count,
                                          Key* samples, const Key* ahead) {
  with_order<Key>(any_order, [&](const Order order) HWY_ATTR {
    for_each_vector<Key>(count, [&](auto d, std::ptrdiff_t x) HWY_ATTR {
      auto lowest = hn::LoadU(d, keys + last + x);
      LANE_UNROLL
      for (int i = 0; i < kTaps - 1; ++i) lowest = lower(lowest, hn::LoadU(d, keys + i * step + x));
      __builtin_prefetch(ahead + x);
      hn::StoreU(samples_of(order, lowest), d, samples + x);
    });
  });
}

/// The lowest keys of the columns in a few rows: the source's, and the border's around them.
template <class Key>
class ColumnMinima {
 public:
  ColumnMinima(const Plan& plan, const Strip& strip, int rows)
      : plan_(plan),
        strip_(strip),
        before_(round_up(strip.begin, filter_rows::kSlack)),
        // Windows that all miss the source get a place beside it.
        first_(before_ + std::clamp(strip.start, -strip.count, count())),
        pitch_(round_up(std::max(before_ + count(), first_ + strip.count), filter_rows::kSlack)),
        keys_(pitch_ * rows) {
    for (const auto& [place, column] : strip.outside) {
      for (int y = 0; y < rows && column.index == kFillIndex; ++y) {
        keys_.data()[y * pitch_ + first_ + place] =
            plan.order.key_of(plan.stencil.fill.sample<Key>(column.channel));
      }
    }
  }

  [[nodiscard]] int count() const { return plan_.stencil.source_samples(); }
  [[nodiscard]] std::ptrdiff_t pitch() const { return pitch_; }
  Key* of_source() { return keys_.data() + before_; }

  /// Brings a row's border up to date, and returns the strip's keys.
  const Key* with_border(int y) {
    Key* bordered = keys_.data() + y * pitch_ + first_;
    if (plan_.stencil.border == Border::constant) return bordered;
    const Key* own = of_source() + y * pitch_;
    for (const auto& [place, column] : strip_.outside) bordered[place] = own[column.index];
    return bordered;
  }

 private:
  const Plan& plan_;
  const Strip& strip_;
  std::ptrdiff_t before_;
  std::ptrdiff_t first_;
  std::ptrdiff_t pitch_;
  Buffer<Key> keys_;
};

template <class Key>
class Rectangles {
 public:
  /// Whether a few rows at a time go down together. Otherwise whole windows of rows do.
  static bool suits_groups(const Plan& plan) {
    return plan.stencil.window.height >= 3 && plan.stencil.window.height <= kTallestGrouped;
  }

  Rectangles(const Plan& plan, const SourceRows<Key>& source, const Strip& strip)
      : plan_(plan),
        source_(source),
        strip_(strip),
        columns_(plan, strip, suits_groups(plan) ? kGroupRows : 1),
        spares_{Buffer<Key>(strip.count), Buffer<Key>(strip.count)} {}

  void run_group(int top, int bottom) {
    const int height = plan_.stencil.window.height;
    const Key* rows[kTallestGrouped + kGroupRows - 1];
    for (int i = 0; i < height + kGroupRows - 1; ++i) rows[i] = source_[top + i];
    const auto fold = height == 3   ? fold_group_down<Key, 3>
                      : height == 5 ? fold_group_down<Key, 5>
                                    : fold_group_down<Key, 0>;
    fold(plan_.order, rows, height, columns_.count(), columns_.of_source(), columns_.pitch(),
         {plan_.stencil.destination.row(top), plan_.stencil.destination.stride});
    for (int y = top; y < bottom; ++y) across(y - top, y, y + height + kGroupRows - 1);
  }

  /// As in ops/filter/blocks.h, a window is the tail of one block of rows and the head of the next.
  void run_in_blocks(int top, int bottom) {
    const int height = plan_.stencil.window.height;
    const std::size_t pitch = round_up(columns_.count(), filter_rows::kSlack);
    Buffer<Key> tails(pitch * std::min(height, bottom - top));
    for (int block = top; block < bottom; block += height) {
      const int count = std::min(height, bottom - block);
      const auto tail = [&](int i) { return tails.data() + pitch * std::min(i, count - 1); };
      const auto first_tail = [&](int i) { return i == 0 ? columns_.of_source() : tail(i); };
      down(rows_of(source_[block + height - 1]), {}, first_tail(height - 1));
      for (int i = height - 2; i >= 0; --i) {
        down(rows_of(source_[block + i]), rows_of(tail(i + 1)), first_tail(i));
      }
      across(0, block, block + height);

      Key* head = tail(0);
      for (int i = 1; i < count; ++i) {
        const auto so_far = rows_of(head);
        down(rows_of(source_[block + height - 1 + i]), Rows<Key>(so_far).first(i > 1 ? 1 : 0),
             head);
        down({}, rows_of(head, tail(i)), columns_.of_source(), destination(block + i));
        across(0, block + i, block + i + height);
      }
    }
  }

 private:
  static constexpr int kTallestGrouped = sizeof(Key) == 1 ? 24 : 16;

  [[nodiscard]] Key* destination(int y) const {
    return reinterpret_cast<Key*>(plan_.stencil.destination.row(y));
  }

  void down(Rows<Key> samples, Rows<Key> keys, Key* lowest, const Key* ahead = nullptr) const {
    lowest_of<Key>(plan_.order, samples, keys, columns_.count(), {lowest, false, ahead});
  }

  /// Makes row y of the results, and fetches a row of the source meanwhile. Each pass but the last
  /// makes every entry the lowest of four times as many pixels.
  void across(int row_of_columns, int y, int row_ahead) {
    const Stencil& stencil = plan_.stencil;
    const int width = stencil.window.width;
    const Key* keys = columns_.with_border(row_of_columns);
    const Key* ahead = source_[row_ahead];
    int count = strip_.count;
    int span = 1;
    for (; kMostTaps * span < width; span *= 4) {
      const int step = span * stencil.channels;
      count -= 3 * step;
      fold_across<Key, 4>({}, keys, step, 3 * step, count, spares_[0].data(), ahead);
      keys = spares_[0].data();
      std::swap(spares_[0], spares_[1]);
    }
    constexpr std::array kFolds{fold_across<Key, 2>, fold_across<Key, 2>, fold_across<Key, 3>,
                                fold_across<Key, 4>, fold_across<Key, kMostTaps>};
    const bool is_direct = stencil.keep_channels == 0;
    kFolds[(width - 1) / span](plan_.order, keys, span * stencil.channels,
                               (width - span) * stencil.channels, strip_.results,
                               is_direct ? destination(y) : spares_[0].data(), ahead);
    if (is_direct) return;
    merge_samples(stencil, spares_[0].data(), strip_.results, destination(y), 0);
  }

  const Plan& plan_;
  const SourceRows<Key>& source_;
  const Strip& strip_;
  ColumnMinima<Key> columns_;
  Buffer<Key> spares_[2];
};

template <class Key>
void cover_rectangles(const Plan& plan, const SourceRows<Key>& source) {
  constexpr int kRowsRead = 6;
  const Stencil& stencil = plan.stencil;
  const Strip strip(stencil, 0, stencil.row_samples());
  parallel_bands(stencil, kNanosecondsPerByte * sizeof(Key) * kRowsRead, [&](int top, int bottom) {
    Rectangles<Key> rectangles(plan, source, strip);
    if (!Rectangles<Key>::suits_groups(plan)) return rectangles.run_in_blocks(top, bottom);
    for (int y = top; y < bottom; y += kGroupRows) {
      rectangles.run_group(y, std::min(y + kGroupRows, bottom));
    }
  });
}

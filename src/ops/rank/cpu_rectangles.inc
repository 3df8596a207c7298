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

/// A strip, and the source's columns that it needs for itself and for its border.
struct Reach {
  Reach(const Stencil& stencil, Strip own) : strip(std::move(own)) {
    first = std::clamp(strip.start, 0, stencil.source_samples());
    int end = first + strip.end - strip.begin;
    for (const auto& [place, column] : strip.outside) {
      if (column.index == kFillIndex) continue;
      first = std::min(first, column.index);
      end = std::max(end, column.index + 1);
    }
    count = end - first;
    before = round_up(strip.begin, filter_rows::kSlack);
    // Windows that all miss the source get a place beside it.
    corner = before + std::clamp(strip.start - first, -strip.count, count);
  }

  [[nodiscard]] int room() const { return std::max(before + count, corner + strip.count); }

  Strip strip;
  int first;  ///< In samples of the source.
  int count;
  int before;  ///< In a row of keys, the place of the first of those columns, and of the strip's.
  int corner;
};

template <class Key>
class Rectangles {
 public:
  /// Whether a few rows at a time go down together. Otherwise whole windows of rows do.
  static bool suits_groups(const Plan& plan) {
    return plan.stencil.window.height >= 3 && plan.stencil.window.height <= kTallestGrouped;
  }

  Rectangles(const Plan& plan, const SourceRows<Key>& source, int room)
      : plan_(plan),
        source_(source),
        pitch_(round_up(room, filter_rows::kSlack)),
        columns_(pitch_ * (suits_groups(plan) ? kGroupRows : 1)),
        spares_{Buffer<Key>(room), Buffer<Key>(room)} {}

  void run_group(const Reach& reach, int top, int bottom) {
    const int height = plan_.stencil.window.height;
    const Key* rows[kTallestGrouped + kGroupRows - 1];
    for (int i = 0; i < height + kGroupRows - 1; ++i) rows[i] = source_[top + i] + reach.first;
    const auto fold = height == 3   ? fold_group_down<Key, 3>
                      : height == 5 ? fold_group_down<Key, 5>
                                    : fold_group_down<Key, 0>;
    auto* results = reinterpret_cast<std::byte*>(destination(top) + reach.strip.first);
    fold(plan_.order, rows, height, reach.count, columns_.data() + reach.before, pitch_,
         {results, plan_.stencil.destination.stride});
    for (int y = top; y < bottom; ++y) across(reach, y - top, y, y + height + kGroupRows - 1);
  }

  /// As in filter/cpu_blocks.inc, a window is the tail of one block of rows and the head of the
  /// next.
  void run_in_blocks(const Reach& reach, int top, int bottom) {
    const int height = plan_.stencil.window.height;
    const std::size_t pitch = round_up(reach.count, filter_rows::kSlack);
    Key* columns = columns_.data() + reach.before;
    const auto samples = [&](int y) { return rows_of(source_[y] + reach.first); };
    const auto down = [&](Rows<Key> from, Rows<Key> keys, Key* lowest, const Key* ahead = nullptr) {
      lowest_of<Key>(plan_.order, from, keys, reach.count, {lowest, false, ahead});
    };
    Buffer<Key> tails(pitch * std::min(height, bottom - top));
    for (int block = top; block < bottom; block += height) {
      const int count = std::min(height, bottom - block);
      const auto tail = [&](int i) { return tails.data() + pitch * std::min(i, count - 1); };
      const auto first_tail = [&](int i) { return i == 0 ? columns : tail(i); };
      down(samples(block + height - 1), {}, first_tail(height - 1));
      for (int i = height - 2; i >= 0; --i) {
        down(samples(block + i), rows_of(tail(i + 1)), first_tail(i));
      }
      across(reach, 0, block, block + height);

      Key* head = tail(0);
      for (int i = 1; i < count; ++i) {
        const auto so_far = rows_of(head);
        down(samples(block + height - 1 + i), Rows<Key>(so_far).first(i > 1 ? 1 : 0), head);
        down({}, rows_of(head, tail(i)), columns, destination(block + i));
        across(reach, 0, block + i, block + i + height);
      }
    }
  }

 private:
  static constexpr int kTallestGrouped = sizeof(Key) == 1 ? 24 : 16;

  [[nodiscard]] Key* destination(int y) const {
    return reinterpret_cast<Key*>(plan_.stencil.destination.row(y));
  }

  /// Brings the border of a row of the columns' keys up to date, and returns the strip's.
  const Key* with_border(const Reach& reach, int y) {
    Key* row = columns_.data() + y * pitch_;
    Key* bordered = row + reach.corner;
    if (plan_.stencil.border == Border::constant) {
      for (const auto& [place, column] : reach.strip.outside)
        bordered[place] = plan_.order.key_of(plan_.stencil.fill.sample<Key>(column.channel));
    } else {
      const int shift = reach.before - reach.first;
      for (const auto& [place, column] : reach.strip.outside)
        bordered[place] = row[column.index + shift];
    }
    return bordered;
  }

  /// Makes row y of the results, and fetches a row of the source meanwhile. Each pass but the last
  /// makes every entry the lowest of four times as many pixels.
  void across(const Reach& reach, int row_of_columns, int y, int row_ahead) {
    const Stencil& stencil = plan_.stencil;
    const int width = stencil.window.width;
    const Key* keys = with_border(reach, row_of_columns);
    const Strip& strip = reach.strip;
    const Key* ahead = source_[row_ahead] + reach.first;
    int count = strip.count;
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
                               (width - span) * stencil.channels, strip.results,
                               is_direct ? destination(y) + strip.first : spares_[0].data(), ahead);
    if (is_direct) return;
    merge_samples(stencil, spares_[0].data(), strip.results, destination(y), strip.first);
  }

  const Plan& plan_;
  const SourceRows<Key>& source_;
  std::ptrdiff_t pitch_;
  Buffer<Key> columns_;  // The lowest keys of the columns in a few rows.
  Buffer<Key> spares_[2];
};

/// Groups of rows go in strips whose keys stay in the first cache, unless each needs the whole row.
template <class Key>
std::vector<Reach> reaches_of(const Plan& plan) {
  constexpr int kGroupStripBytes = 2048;
  const Stencil& stencil = plan.stencil;
  const bool is_cut = Rectangles<Key>::suits_groups(plan) && stencil.border != Border::wrap;
  const int widest = std::max<int>(kGroupStripBytes / sizeof(Key), 16 * stencil.halo());
  std::vector<Strip> strips;
  add_strips(stencil, 0, stencil.row_samples(), is_cut ? widest : stencil.row_samples(), strips);
  std::vector<Reach> reaches;
  reaches.reserve(strips.size());
  for (Strip& strip : strips) reaches.emplace_back(stencil, std::move(strip));
  return reaches;
}

template <class Key>
void cover_rectangles(const Plan& plan, const SourceRows<Key>& source) {
  constexpr int kRowsRead = 6;
  const Stencil& stencil = plan.stencil;
  const std::vector<Reach> reaches = reaches_of<Key>(plan);
  const int room = std::ranges::max_element(reaches, {}, &Reach::room)->room();
  parallel_bands(stencil, kNanosecondsPerByte * sizeof(Key) * kRowsRead, [&](int top, int bottom) {
    Rectangles<Key> rectangles(plan, source, room);
    if (!Rectangles<Key>::suits_groups(plan))
      return rectangles.run_in_blocks(reaches[0], top, bottom);
    for (int first = top; first < bottom; first += kBandRows) {
      for (const Reach& reach : reaches) {
        for (int y = first; y < std::min(first + kBandRows, bottom); y += kGroupRows)
          rectangles.run_group(reach, y, std::min(y + kGroupRows, bottom));
      }
    }
  });
}

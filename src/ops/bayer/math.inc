// The arithmetic of a quad of 2x2 pixels, in signed integer lanes at least twice as wide as a
// sample. It needs words.h or words.cuh.

/// The samples around a pixel, summed by how the filters weigh them.
template <class V>
struct Neighbours {
  V centre;
  V beside;    ///< Left and right.
  V stacked;   ///< Above and below.
  V diagonal;  ///< All four.
  V far_beside;
  V far_stacked;
};

/// `window.at(x, y)` gives a sample, counted from the quad's top-left one.
template <class V, class Window>
LANE_FN Neighbours<V> neighbours_of(const Window& window, int x, int y) {
  return {window.at(x, y),
          window.at(x - 1, y) + window.at(x + 1, y),
          window.at(x, y - 1) + window.at(x, y + 1),
          (window.at(x - 1, y - 1) + window.at(x + 1, y - 1)) +
              (window.at(x - 1, y + 1) + window.at(x + 1, y + 1)),
          window.at(x - 2, y) + window.at(x + 2, y),
          window.at(x, y - 2) + window.at(x, y + 2)};
}

/// A sum over 2^kBits, rounded with ties up or truncated.
template <int kBits, class V>
LANE_FN V share_of(V sum, bool truncates) {
  return shift_right<kBits>(sum + splat<V>(truncates ? 0 : 1 << (kBits - 1)));
}

/// At a red or a blue pixel: green, and the opposite colour.
template <DemosaicMethod kMethod, class V>
LANE_FN void estimate_at_colour(const Neighbours<V>& near, bool truncates, V& green, V& opposite) {
  if constexpr (kMethod == DemosaicMethod::malvar) {
    const V bend = shift_left<2>(near.centre) - near.far_beside - near.far_stacked;
    green = share_of<3>(shift_left<1>(near.beside + near.stacked) + bend, truncates);
    opposite = share_of<4>(shift_left<2>(near.diagonal + bend) - bend, truncates);
  } else {
    V across = near.beside;
    V down = near.stacked;
    if constexpr (kMethod == DemosaicMethod::directional) {
      const V bend_across = magnitude(near.centre + near.centre - near.far_beside);
      const V bend_down = magnitude(near.centre + near.centre - near.far_stacked);
      across = select(bend_down < bend_across, near.stacked, near.beside);
      down = select(bend_across < bend_down, near.beside, near.stacked);
    }
    green = share_of<2>(across + down, truncates);
    opposite = share_of<2>(near.diagonal, truncates);
  }
}

/// At a green pixel: the colour of its row, and that of its column.
template <DemosaicMethod kMethod, class V>
LANE_FN void estimate_at_green(const Neighbours<V>& near, bool truncates, V& of_row, V& of_column) {
  if constexpr (kMethod == DemosaicMethod::malvar) {
    const V common = shift_left<2>(near.centre) + near.centre - near.diagonal;
    const V along = common + shift_left<2>(near.beside) - near.far_beside;
    const V down = common + shift_left<2>(near.stacked) - near.far_stacked;
    of_row = share_of<4>(along + along + near.far_stacked, truncates);
    of_column = share_of<4>(down + down + near.far_beside, truncates);
  } else {
    of_row = share_of<1>(near.beside, truncates);
    of_column = share_of<1>(near.stacked, truncates);
  }
}

/// The two pixels of row 0 or 1 of the quad whose left column is x. The first channel is the colour
/// of the quad's top-left sample. Only Malvar's results can leave the samples' range.
template <DemosaicMethod kMethod, int kRow, class V, class Window>
LANE_FN void demosaic_pair(const Window& window, int x, bool truncates, V (&left)[3],
                           V (&right)[3]) {
  constexpr int kOwn = 2 * kRow;  // The channel of this row's red or blue samples.
  V(&coloured)[3] = kRow == 0 ? left : right;
  V(&green)[3] = kRow == 0 ? right : left;
  coloured[kOwn] = window.at(x + kRow, kRow);
  estimate_at_colour<kMethod>(neighbours_of<V>(window, x + kRow, kRow), truncates, coloured[1],
                              coloured[2 - kOwn]);
  green[1] = window.at(x + 1 - kRow, kRow);
  estimate_at_green<kMethod>(neighbours_of<V>(window, x + 1 - kRow, kRow), truncates, green[kOwn],
                             green[2 - kOwn]);
}

//! Lists of row numbers, which stand in for padding and masks.

use burn::tensor::backend::Backend;
use burn::tensor::{Int, Tensor, TensorData};

use super::simd::{add_scaled, vectorised};

const BLOCK: usize = 32;

/// Groups may overlap, repeat a member or be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Groups {
    members: Vec<u32>,
    ends: Vec<u32>,
}

impl Groups {
    pub fn with_capacity(groups: usize, members: usize) -> Self {
        Self { members: Vec::with_capacity(members), ends: Vec::with_capacity(groups) }
    }

    /// A group for each member.
    pub fn singles(members: impl IntoIterator<Item = u32>) -> Self {
        let members: Vec<u32> = members.into_iter().collect();
        Self { ends: (1..=members.len() as u32).collect(), members }
    }

    /// Runs of rows with these lengths, one after another.
    pub fn runs(lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut rows = 0..;
        let mut groups = Self::default();
        lengths.into_iter().for_each(|length| groups.push(rows.by_ref().take(length)));
        groups
    }

    #[inline]
    pub fn push(&mut self, members: impl IntoIterator<Item = u32>) {
        self.members.extend(members);
        self.ends.push(self.members.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        let mut start = 0;
        self.ends.iter().map(move |end| {
            &self.members[std::mem::replace(&mut start, *end as usize)..*end as usize]
        })
    }

    /// Every group's members, end to end.
    pub fn members(&self) -> &[u32] {
        &self.members
    }

    /// One row for each group: the sum of its `rows`.
    pub fn sum(&self, rows: &[f32], width: usize) -> Vec<f32> {
        if width.is_multiple_of(BLOCK) {
            return self.sum_blocks(rows.as_chunks().0, width / BLOCK).into_flattened();
        }
        let mut sums = vec![0.0; self.len() * width];
        vectorised(
            #[inline(always)]
            || {
                for (group, sum) in self.iter().zip(sums.chunks_exact_mut(width)) {
                    for member in group {
                        add_scaled(sum, 1.0, &rows[*member as usize * width..][..width]);
                    }
                }
            },
        );
        sums
    }

    /// The same for the usual widths, with each sum held in registers.
    fn sum_blocks(&self, blocks: &[[f32; BLOCK]], per_row: usize) -> Vec<[f32; BLOCK]> {
        let mut sums = Vec::with_capacity(self.len() * per_row);
        vectorised(
            #[inline(always)]
            || {
                for group in self.iter() {
                    for block in 0..per_row {
                        let mut sum = [0.0; BLOCK];
                        for member in group {
                            add_scaled(&mut sum, 1.0, &blocks[*member as usize * per_row + block]);
                        }
                        sums.push(sum);
                    }
                }
            },
        );
        sums
    }

    /// Adds each group's row in `of_groups` to each of its members' `rows`.
    pub fn spread(&self, of_groups: &[f32], rows: &mut [f32], width: usize) {
        vectorised(
            #[inline(always)]
            || {
                for (group, part) in self.iter().zip(of_groups.chunks_exact(width)) {
                    for member in group {
                        add_scaled(&mut rows[*member as usize * width..][..width], 1.0, part);
                    }
                }
            },
        );
    }

    /// For a kernel's plain form: `rows` as `[group, member, column]`, filled up with zeros,
    /// and `[group, member, 1]` with zero for a member and a very low number for filling.
    pub fn padded<B: Backend>(&self, rows: Tensor<B, 2>) -> (Tensor<B, 3>, Tensor<B, 3>) {
        let ([height, width], device) = (rows.dims(), rows.device());
        let longest = self.iter().map(<[u32]>::len).max().unwrap_or(0).max(1);
        let filled = self.iter().flat_map(|group| {
            (0..longest).map(move |at| group.get(at).map_or(height as i32, |row| *row as i32))
        });
        let filled = TensorData::new(filled.collect(), [self.len() * longest]);
        let filled = Tensor::<B, 1, Int>::from_data(filled, &device);
        let penalty = filled.clone().equal_elem(height as i32).float() * -1e30;
        let rows = Tensor::cat(vec![rows, Tensor::zeros([1, width], &device)], 0).select(0, filled);
        (rows.reshape([self.len(), longest, width]), penalty.reshape([self.len(), longest, 1]))
    }
}

impl<G: IntoIterator<Item = u32>> FromIterator<G> for Groups {
    fn from_iter<I: IntoIterator<Item = G>>(all: I) -> Self {
        let mut groups = Self::default();
        all.into_iter().for_each(|members| groups.push(members));
        groups
    }
}

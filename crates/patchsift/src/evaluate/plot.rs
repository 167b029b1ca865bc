//! Draws models' curves as SVG.

use anyhow::Result;
use plotters::prelude::*;

use super::Scored;

/// Told apart with any common colour blindness.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(0, 0, 0),
];
const EFFORT_STEPS: u32 = 200;

pub fn precision_recall(models: &[(&str, &Scored)]) -> Result<String> {
    draw(["Recall", "Precision"], SeriesLabelPosition::UpperRight, models, |scored| {
        let mut points = scored.precision_recall();
        // Each recall is first reached at its best precision.
        points.dedup_by_key(|(recall, _)| *recall);
        points
    })
}

pub fn recall_by_effort(models: &[(&str, &Scored)]) -> Result<String> {
    let shares: Vec<f64> =
        (0..=EFFORT_STEPS).map(|step| f64::from(step) / f64::from(EFFORT_STEPS)).collect();
    draw(
        ["Share of changed lines read", "Share of fixes met"],
        SeriesLabelPosition::LowerRight,
        models,
        |scored| {
            shares
                .iter()
                .copied()
                .zip(scored.recall_by_effort(&shares).unwrap_or_default())
                .collect()
        },
    )
}

fn draw(
    [across, up]: [&str; 2],
    legend: SeriesLabelPosition,
    models: &[(&str, &Scored)],
    points: impl Fn(&Scored) -> Vec<(f64, f64)>,
) -> Result<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (640, 480)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(20)
            .x_label_area_size(45)
            .y_label_area_size(55)
            .build_cartesian_2d(0.0..1.0, 0.0..1.0)?;
        let font = ("sans-serif", 17);
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(font)
            .x_desc(across)
            .y_desc(up)
            .draw()?;
        for ((name, scored), colour) in models.iter().zip(COLOURS.iter().cycle()) {
            let stroke = colour.stroke_width(2);
            let series = chart.draw_series(LineSeries::new(points(scored), stroke))?;
            series
                .label(*name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
        }
        chart
            .configure_series_labels()
            .position(legend)
            .label_font(font)
            .background_style(WHITE)
            .border_style(BLACK)
            .draw()?;
        area.present()?;
    }
    Ok(svg)
}

//! A tank of particles, with their cell list.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{exclusive_scan, max};

use crate::sph::{self, Particle, Tank};

pub struct Fluid {
    device: Device,
    resources: StandardGpuResources,
    tank: Tank,
    /// Sorted by cell.
    pub particles: DeviceBuffer<Particle>,
    /// Where each cell's particles start, and then where the last one's end.
    starts: DeviceBuffer<i32>,
}

impl Fluid {
    pub fn new(device: &Device, tank: Tank, particles: &[Particle]) -> Result<Fluid> {
        let [width, height] = tank.size.map(|cells| cells as usize);
        let mut fluid = Fluid {
            device: device.clone(),
            resources: StandardGpuResources::new(),
            tank,
            particles: device.zeros(particles.len())?,
            starts: device.zeros(width * height + 1)?,
        };
        fluid.sort(&device.upload(particles)?)?;
        Ok(fluid)
    }

    /// Takes these particles, by a counting sort. The order within a cell differs between runs.
    fn sort(&mut self, particles: &DeviceBuffer<Particle>) -> Result<()> {
        let Fluid { device, resources, tank, starts, .. } = self;
        let (mut counts, mut ranks) = (device.zeros(starts.len())?, device.zeros(particles.len())?);
        let each = device.threads(particles.len());
        sph::count(each, *tank, particles, &mut counts, &mut ranks)?;
        exclusive_scan(resources, &counts, starts)?;
        sph::place(each, *tank, starts, particles, &ranks, &mut self.particles)
    }

    pub fn densities(&self) -> Result<DeviceBuffer<f32>> {
        let Fluid { device, tank, particles, starts, .. } = self;
        let each = device.threads(particles.len());
        let mut densities = device.zeros(particles.len())?;
        sph::find_densities(each, *tank, starts, particles, &mut densities)?;
        Ok(densities)
    }

    /// The greatest density, which should stay near 1.
    pub fn densest(&self) -> Result<f32> {
        Ok(max(&self.resources, &self.densities()?)?.unwrap_or_default())
    }

    pub fn advance(&mut self, steps: u32) -> Result<()> {
        let count = self.particles.len();
        let mut next = self.device.zeros(count)?;
        for _ in 0..steps {
            let Fluid { device, tank, particles, starts, .. } = &*self;
            let (each, densities) = (device.threads(count), self.densities()?);
            sph::advance(each, *tank, starts, particles, &densities, &mut next)?;
            self.sort(&next)?;
        }
        Ok(())
    }

    /// Fills rows, columns and channels with a picture of the tank.
    pub fn draw(&self, drawing: &mut impl ArrayMut<u8, 3>) -> Result<()> {
        let Fluid { device, tank, particles, starts, .. } = self;
        let [height, width, _] = drawing.shape();
        sph::paint(device.threads([width, height]), *tank, starts, particles, drawing)
    }
}

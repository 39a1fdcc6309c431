//! A thermostat on Embassy that asks a model over HTTPS, while its control loop keeps running.

#![no_std]
#![no_main]

mod meter;
mod service;

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use bespeak::poll::PollBuffer;
use bespeak::{Result, Stack};
use bespeak_embedded::{AsyncHttp, AsyncLink, EmbassyLink, Tls, TlsBuffers};
use bespeak_providers::{ChatModel, Provider};
use board::net::{self, Ethernet};
use board::usage;
use cortex_m_semihosting::hprintln;
use embassy_executor::Spawner;
use embassy_net::{Config, Runner, StackResources};
use embassy_time::Timer;
use static_cell::{ConstStaticCell, StaticCell};

use meter::Metered;
use service::{Heating, Thermostat, ThermostatService};

/// The first has another server's certificate, and the second a forged one. The last is the real server.
const SERVERS: [&str; 3] = [
    "https://10.0.2.101/v1",
    "https://10.0.2.102/v1",
    "https://10.0.2.100/v1",
];

const WISH: &str = "Make it two degrees warmer.";

type Turn = PollBuffer<Stack<2048>>;

// As locals, these would also pass through the stack.
static SOCKETS: StaticCell<StackResources<3>> = StaticCell::new();
static TCP: ConstStaticCell<[[u8; 1024]; 2]> = ConstStaticCell::new([[0; _]; _]);
static TLS: ConstStaticCell<TlsBuffers> = ConstStaticCell::new(TlsBuffers::new());
static HTTP: ConstStaticCell<[u8; 2048]> = ConstStaticCell::new([0; _]);
static TURN: StaticCell<Turn> = StaticCell::new();

#[embassy_executor::main(entry = "cortex_m_rt::entry")]
async fn main(spawner: Spawner) {
    let (stack, turn) = start(spawner);
    let ([incoming, outgoing], roots) = (TCP.take(), [net::root_certificate()]);
    let mut tcp = EmbassyLink::new(stack, incoming, outgoing);
    let tls = Tls::new(
        &mut tcp,
        TLS.take(),
        &roots,
        net::fill_random,
        net::unix_seconds,
    );
    let http = AsyncHttp::new(Metered(tls), HTTP.take());

    let mut result = Ok(());
    for url in SERVERS {
        meter::HANDSHAKES.store(0, Relaxed);
        result = adjust(&http, turn, url).await;
        if result.is_ok() {
            break;
        }
    }
    finish(result)
}

/// Out of line, so that the stack that it takes is free again during a handshake.
#[inline(never)]
fn start(spawner: Spawner) -> (embassy_net::Stack<'static>, &'static Turn) {
    net::start_clock(cortex_m::Peripherals::take().unwrap().SYST);
    let mut seed = [0; 8];
    net::fill_random(&mut seed);
    let (stack, runner) = embassy_net::new(
        Ethernet::enable(),
        address(),
        SOCKETS.init(StackResources::new()),
        u64::from_le_bytes(seed),
    );
    spawner.spawn(network(runner).unwrap());
    spawner.spawn(control().unwrap());
    spawner.spawn(meter::watch().unwrap());
    (stack, TURN.init(Turn::new()))
}

#[cfg(feature = "dhcp")]
fn address() -> Config {
    Config::dhcpv4(Default::default())
}

#[cfg(not(feature = "dhcp"))]
fn address() -> Config {
    Config::ipv4_static(embassy_net::StaticConfigV4 {
        address: embassy_net::Ipv4Cidr::new([10, 0, 2, 15].into(), 24),
        gateway: None,
        dns_servers: Default::default(),
    })
}

async fn adjust(
    http: &AsyncHttp<'_, impl AsyncLink>,
    turn: &Turn,
    url: &'static str,
) -> Result<()> {
    let heating = Heating {
        room_celsius: Cell::new(19),
        target_celsius: Cell::new(18),
    };
    let model = ChatModel::new(http.transport(), Provider::openai_basic(url), "smol");
    let thermostat = ThermostatService::builder(model)
        .tools(&heating)
        .json_only()
        .buffer(turn)
        .build_inline()?;

    let report = http.call(turn, || thermostat.adjust(WISH)).await?;
    hprintln!("report: {} ({})", report.target_celsius, report.note);
    hprintln!("heating to {}", heating.target_celsius.get());
    Ok(())
}

#[embassy_executor::task]
async fn network(mut runner: Runner<'static, Ethernet>) -> ! {
    runner.run().await
}

/// Stands for whatever must not wait: switching the burner, or feeding a watchdog.
#[embassy_executor::task]
async fn control() -> ! {
    loop {
        Timer::after_millis(100).await;
        hprintln!("tick");
    }
}

fn finish(result: Result<()>) -> ! {
    meter::lap();
    if let Err(error) = &result {
        hprintln!("error: {}", error);
    }
    hprintln!(
        "handshake_stall_ms={}",
        meter::LONGEST_HANDSHAKE_STALL_MS.load(Relaxed)
    );
    hprintln!(
        "flash_bytes={} ram_bytes={} handshakes={} longest_stall_ms={}",
        usage::flash(),
        usage::statics() + usage::stack(),
        meter::HANDSHAKES.load(Relaxed),
        meter::LONGEST_OTHER_STALL_MS.load(Relaxed),
    );
    board::exit(result.map_err(drop))
}

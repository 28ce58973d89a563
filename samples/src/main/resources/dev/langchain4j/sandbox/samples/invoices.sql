-- Made-up invoices for the database demo. In CSV, pandas would read the zip code 00002 as 2 and
-- the region NA as a missing value.
create table invoices (
  tenant varchar(20) not null,
  customer varchar(40) not null,
  zip char(5) not null,
  region varchar(4) not null,
  amount numeric(10, 2) not null,
  issued_on date not null,
  paid_at timestamp with time zone
);

insert into invoices
select
  case mod(n, 3) when 0 then 'acme' when 1 then 'globex' else 'initech' end,
  'Customer ' || mod(n, 97),
  lpad(mod(n, 50), 5, '0'),
  case mod(n, 5) when 0 then 'APAC' when 1 then 'EMEA' else 'NA' end,
  (1000 + mod(n * 7919, 90000)) * 0.01,
  dateadd(day, mod(n, 181), date '2026-01-01'),
  case when mod(n, 7) > 0
    then dateadd(day, mod(n, 181) + 14, timestamp with time zone '2026-01-01 09:30:00+01:00') end
from system_range(1, 6000) as numbers(n);

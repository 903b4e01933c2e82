SELECT
  order_date,
  IF(country = 'US', 'Americas', 'Europe') AS region,
  CAST(sum(total) * 100 AS BIGINT) AS sales_cents
FROM orders
WHERE status <> 'cancelled'
GROUP BY 1, 2

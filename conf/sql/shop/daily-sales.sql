SELECT to_date(ordered_at) AS order_date,
       country,
       sum(net) AS net_sales,
       count(*) AS order_count,
       round(avg(net), 2) AS average_order
FROM paid_orders
GROUP BY 1, 2

SELECT order_date, country, sum(total) AS sales
FROM orders
WHERE status <> 'cancelled'
GROUP BY 1, 2

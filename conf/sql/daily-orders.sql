SELECT order_date, count(*) AS order_count
FROM orders
GROUP BY 1

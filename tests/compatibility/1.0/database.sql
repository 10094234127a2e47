BEGIN TRANSACTION;
CREATE TABLE accelerator_requests (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	project_id VARCHAR(255), 
	profile_id INTEGER NOT NULL, 
	group_index INTEGER NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	instance_uuid VARCHAR(36), 
	hostname VARCHAR(255), 
	provider_uuid VARCHAR(36), 
	device_id INTEGER, 
	unit INTEGER, 
	handle_type VARCHAR(32), 
	handle_uuid VARCHAR(36), 
	handle_address VARCHAR(255), 
	mdev_type VARCHAR(255), 
	pending VARCHAR(36), 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_accelerator_requests_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT fk_accelerator_requests_profile_id FOREIGN KEY(profile_id) REFERENCES device_profiles (id), 
	CONSTRAINT uniq_accelerator_requests0device_id_unit UNIQUE (device_id, unit), 
	CONSTRAINT uniq_accelerator_requests0uuid UNIQUE (uuid)
);
INSERT INTO "accelerator_requests" VALUES(1,'d86ee4ab-90ae-4472-8d71-37944c3135e2',NULL,1,0,'Bound','bc62c675-35a1-45a3-ba5d-14f7714eadd1','released-host','2838c117-8ec1-5052-9f70-5d76b45acd6d',6,0,'PCI','846f9538-a535-57ee-bf29-9eb9339bd6c0','0000:3b:00.0',NULL,NULL,'2026-12-25 11:52:11.000000','2026-12-25 11:52:12.000000');
INSERT INTO "accelerator_requests" VALUES(2,'eecc6550-7e92-4853-a8d2-c377bf238edf',NULL,2,0,'Bound','b7aee3dc-ec52-40fd-ae5b-eab7f25d473e','released-host','8fb5f700-e610-5f43-84b1-f78a2614c8f3',10,0,'MDEV','cdb991c4-381c-5295-8439-18cf0b40bf9c','0000:d8:00.0','nvidia-222',NULL,'2026-12-25 11:52:17.000000','2026-12-25 11:52:18.000000');
INSERT INTO "accelerator_requests" VALUES(3,'020e229d-3b29-4c2f-bfbd-93bfed202a9d',NULL,3,0,'Bound','c4137c34-079d-4f3c-9170-8a969ef02b86','released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0',1,0,'PCI','29760364-5be8-5396-932b-f867f331c73d','0000:00:1c.0',NULL,NULL,'2026-12-25 11:52:22.000000','2026-12-25 11:52:22.000000');
INSERT INTO "accelerator_requests" VALUES(4,'492c05e8-5394-4601-87f0-79986cf3bed3',NULL,3,0,'Bound','c4137c34-079d-4f3c-9170-8a969ef02b86','released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0',2,0,'PCI','70303953-e6d2-52ff-bc1a-a97fd193748a','0000:00:1d.0',NULL,NULL,'2026-12-25 11:52:22.000000','2026-12-25 11:52:22.000000');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE attributes (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	device_id INTEGER NOT NULL, 
	by_operator BOOLEAN NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	value TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_attributes_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE, 
	CONSTRAINT uniq_attributes0device_id_by_operator_key UNIQUE (device_id, by_operator, "key"), 
	CONSTRAINT uniq_attributes0uuid UNIQUE (uuid)
);
INSERT INTO "attributes" VALUES(1,'7e7dd465-1f9f-48be-9adf-144ac64cb16b',1,0,'cores','4','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(2,'82e15e81-8245-4d9b-8af0-bfe5c44ef3b2',1,0,'iommu_group','1448','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(3,'910268a7-c37e-42dd-9733-ea3d9f12dc27',1,0,'memory_mib','8192','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(4,'da0f8218-f177-499d-a230-ad685d6ffc91',1,0,'pci_class','0880','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(5,'afb12f0e-623b-4772-83ed-5c734b0fd359',1,0,'physical_path','0000:00/1c.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(6,'d8990c12-9771-4e7e-a39e-1d0a2f98c5cb',1,0,'rc','CUSTOM_INFERENTIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(7,'b2c7c088-8492-46b4-99f9-b8326ed8e4d1',1,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(8,'a810d027-1704-47b8-8738-c0504d5b64fc',1,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(9,'f5b5d085-7fdf-4dcd-af1b-9fe414af4baa',2,0,'cores','4','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(10,'eb439dcc-48cf-4214-b1d4-6486a0681656',2,0,'iommu_group','1464','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(11,'0a7d862f-7bdc-4392-a63f-d21bd0ece463',2,0,'memory_mib','8192','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(12,'535ac7d9-854b-4edd-a539-e68a7e73a89f',2,0,'pci_class','0880','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(13,'331cbcdf-8dd6-4dcb-9e26-b15510c3b631',2,0,'physical_path','0000:00/1d.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(14,'77f901f6-5cd9-4ee5-b3be-2349bbeb4837',2,0,'rc','CUSTOM_INFERENTIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(15,'42f6a11c-60c6-4e22-a34c-637f119f36e4',2,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(16,'1a6eb3b4-3b77-4c4a-8abc-f931300462e3',2,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(17,'2adb5147-6bde-4d65-9984-c8257758d972',3,0,'cores','4','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(18,'072ab150-56e9-4620-af05-4ef0be3ab5ac',3,0,'iommu_group','1480','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(19,'5a9f9203-6bc0-4d5a-bc6c-c8e6b1df8588',3,0,'memory_mib','8192','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(20,'9de9ac69-e016-4e6d-8a37-cc8903082c65',3,0,'pci_class','0880','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(21,'0c6fe167-731c-4f66-9abe-714fe21f9579',3,0,'physical_path','0000:00/1e.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(22,'60d0eb25-1bb2-42ac-8a48-15ec6f9d58d7',3,0,'rc','CUSTOM_INFERENTIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(23,'6eb325c0-593c-4941-83a7-00fdefc9171b',3,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(24,'60b517c5-510a-4c92-bbc0-2434180e97b8',3,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(25,'22c25b51-77a0-4f37-9dda-1f5f3b9a1d99',4,0,'cores','4','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(26,'2c4653fb-9c1e-4f2c-8533-4655a1ccda3e',4,0,'iommu_group','1496','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(27,'5467a9e6-eefc-46d0-a5ed-6d0551523570',4,0,'memory_mib','8192','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(28,'c53d514b-baab-43f5-895a-ee95d5cf2d5b',4,0,'pci_class','0880','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(29,'dd232c1a-6cf6-4992-8968-a45978ef163a',4,0,'physical_path','0000:00/1f.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(30,'c1512081-984e-4ba7-b660-f753a053cbb8',4,0,'rc','CUSTOM_INFERENTIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(31,'da31d3c5-2d95-4fd9-9b00-bf4e9e844031',4,0,'trait0','CUSTOM_AWS_INF1','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(32,'92b36ef5-a60d-4f60-8156-eccf5938de47',4,0,'trait1','CUSTOM_AWS_NEURON','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(33,'90772256-04ec-4b0d-8d56-917a1de70f1e',5,0,'fpga_family','intel','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(34,'10aeeea8-7748-4be7-bfe2-c5eedf768dec',5,0,'function_id','d8424dc4a4a3c413f89e433683f9040b','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(35,'c92762b4-13f8-4344-bd91-704be9e559b3',5,0,'interface_id','69528db6eb31577a8c3668f9faa081f6','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(36,'7f5b32cb-047d-4d09-9fbe-75cbab434a82',5,0,'iommu_group','99304','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(37,'ce5de99e-1900-47c0-9655-bc697eab80e4',5,0,'kernel_driver','dfl-pci','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(38,'59823498-5697-471e-bf66-d0fdb96e1401',5,0,'management_address','0000:18:00.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(39,'5fa6f39b-738c-494b-a133-23d3a1def5f8',5,0,'pci_class','1200','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(40,'b71bd1b7-8447-4365-a6da-69060cbc6967',5,0,'physical_path','0000:18/00.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(41,'6bdd6be7-3fbc-41d6-b114-d6e20960f839',5,0,'rc','FPGA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(42,'c60b24d5-a9f8-479a-ba91-a84b85ac7a12',5,0,'trait0','CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(43,'2c57f16a-bc25-4ed4-ae1b-500df211d4dc',5,0,'trait1','CUSTOM_FPGA_INTEL','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(44,'dc1d7955-81e8-42cb-80d5-620121e8dc80',5,0,'trait2','CUSTOM_FPGA_INTEL_PAC_ARRIA10','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(45,'30f3828a-fc6b-4dc1-8db9-d9287541b427',5,0,'trait3','CUSTOM_FPGA_PRODUCT_ID_09C4','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(46,'6fa72d50-8d91-430f-a2f7-a94ffd7a25f2',5,0,'trait4','CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(47,'6fe3837a-3bab-441f-8b4d-9cb67cba2cdf',6,0,'iommu_group','242664','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(48,'18673a92-81c1-4578-8c05-f5b459275922',6,0,'pci_class','0302','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(49,'cc300ab4-a00f-4cf0-a2d3-f8ec013efb75',6,0,'physical_path','0000:3b/00.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(50,'56ba4623-9afd-4863-b408-3ee7da593e9f',6,0,'rc','PGPU','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(51,'06e22654-a0a7-49d1-a759-b61c46106356',6,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(52,'49ed2da6-89b9-42d0-a020-35196daff484',6,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(53,'8b1b4bf3-3b29-4eff-aef3-e3e467ef45a5',6,0,'trait2','OWNER_CYBORG','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(54,'351c5c9b-ffce-46d8-a0c0-bd611784ea4e',7,0,'iommu_group','386024','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(55,'d40a6d0a-8042-4168-bb9c-2f5b21fcc60b',7,0,'pci_class','0302','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(56,'3eb99e1c-9992-4bcf-b8f3-4a3c3f87a7b2',7,0,'physical_path','0000:5e/00.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(57,'0bdc2650-e691-4050-9880-6cd591df54e8',7,0,'rc','PGPU','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(58,'b1f6a989-feb3-4e9d-ad28-de7f27ab12d0',7,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(59,'36501285-bf3f-40d2-b942-c255282cbbd3',7,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(60,'49c01412-11e0-48a2-9ff1-5667de36c750',7,0,'trait2','OWNER_CYBORG','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(61,'277c2720-132a-4194-beef-39cd35daf344',8,0,'iommu_group','549864','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(62,'8510a6db-58ee-4317-be70-f63bfb34c96f',8,0,'pci_class','0302','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(63,'b0db3ae0-8ad2-439d-81db-c69bc2534351',8,0,'physical_path','0000:86/00.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(64,'8466e749-eb9e-49a6-afd8-5643da9827f0',8,0,'rc','PGPU','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(65,'84ad6438-66df-4eba-bebd-3e5b0bb1edee',8,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(66,'524a3336-a20b-44ac-bc04-1cbbb3daa738',8,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(67,'c3a9d10e-2be9-41f0-86ba-955c28c7397d',8,0,'trait2','OWNER_CYBORG','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(68,'3a0c70a1-5cdb-48af-8a76-87f13283b209',9,0,'iommu_group','717800','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(69,'e92c26a7-6c5e-4ca2-98d0-151d1ab8b49b',9,0,'pci_class','0302','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(70,'0e1aa54a-eb9d-4760-8108-2a274176e555',9,0,'physical_path','0000:af/00.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(71,'680f35f8-dd85-46d1-bad6-3f16d24b917b',9,0,'rc','PGPU','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(72,'57af3c21-3f71-423c-b768-e084c907c335',9,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(73,'846dc28e-bbc6-44b6-8666-f3555b264358',9,0,'trait1','CUSTOM_NVIDIA_1EB8','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(74,'16e315df-c6bb-4ee6-b15c-3e55dd35da08',9,0,'trait2','OWNER_CYBORG','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(75,'e98cdfa9-6df3-4a81-a7e8-5d32aa92a753',10,0,'iommu_group','885736','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(76,'d629c542-7bcc-46b9-a55b-8cfabb44888c',10,0,'kernel_driver','nvidia','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(77,'661ced16-09f5-4607-81c2-2acbb49a9cda',10,0,'pci_class','0302','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(78,'42e439a5-d083-4ee7-b2f1-44baac325478',10,0,'physical_path','0000:d8/00.0','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(79,'d81d462a-1dee-4d40-88b9-0699046d3834',10,0,'vgpu_name','GRID T4-4Q','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(80,'79be70fc-9de1-4d6a-be99-4d8cbfaf8268',10,0,'vgpu_type','nvidia-222','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(81,'db43d6c5-10a0-48d2-9f6e-4f9144167902',10,0,'rc','VGPU','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(82,'3f2779ee-b8d8-4c66-886d-e234c2098b1e',10,0,'trait0','CUSTOM_GPU_NVIDIA','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(83,'469da586-42ee-4698-8c24-d000288100bf',10,0,'trait1','CUSTOM_NVIDIA_1EB8_T4_4Q','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(84,'45268d88-69af-4283-ad11-dff21d39e703',10,0,'trait2','OWNER_CYBORG','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(85,'c92a3967-8f64-4b3d-93b1-e58e91fcd8ff',11,0,'busnum','2','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(86,'20252e6b-39b5-4f89-87e6-94f61c59bf0e',11,0,'devnum','2','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(87,'5872d89d-53f4-4e8c-b7d7-31f09545a3d9',11,0,'other_ids','18d1:9302','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(88,'84f46abe-4a56-47fe-9bfa-72773a673a49',11,0,'physical_path','0000:00/14.0/usb/1','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(89,'bba3a57c-a358-406f-a5df-56bc5b3cfc52',11,0,'speed_mbps','5000','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(90,'6a3fb5ed-0da7-453e-b3fd-0d978c22eafa',11,0,'sysfs_name','2-1','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(91,'a609fda5-c787-4c26-9b4f-8ef91c65dcbb',11,0,'rc','CUSTOM_EDGE_TPU','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(92,'279729d8-f956-4662-95a9-b25e3395fada',11,0,'trait0','CUSTOM_USB_EDGE_TPU','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "attributes" VALUES(93,'60f7ba9d-a1ea-4b66-949e-8b5db7b53a79',5,1,'trait_rack','CUSTOM_RACK_7','2026-12-25 11:52:06.000000',NULL);
CREATE TABLE device_profiles (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	groups TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_device_profiles0name UNIQUE (name), 
	CONSTRAINT uniq_device_profiles0uuid UNIQUE (uuid)
);
INSERT INTO "device_profiles" VALUES(1,'35fad311-0bdd-48cf-85d9-e9738f481750','profile-7c454ed7',NULL,'[{"resources:PGPU": "1"}]','2026-12-25 11:52:11.000000',NULL);
INSERT INTO "device_profiles" VALUES(2,'d4575d1d-c998-496c-b580-278e1032d253','profile-bdeea9f7',NULL,'[{"resources:VGPU": "1"}]','2026-12-25 11:52:17.000000',NULL);
INSERT INTO "device_profiles" VALUES(3,'5100e46c-06ce-42d3-bcde-afe1b3336c15','profile-d8539302',NULL,'[{"resources:CUSTOM_INFERENTIA": "2"}]','2026-12-25 11:52:22.000000',NULL);
CREATE TABLE devices (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	host_id INTEGER NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	spec TEXT NOT NULL, 
	driver VARCHAR(255) NOT NULL, 
	kind VARCHAR(255) NOT NULL, 
	vendor_id VARCHAR(255) NOT NULL, 
	group_uuid VARCHAR(36), 
	holds TEXT NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	cleared_fault TEXT, 
	withhold_due VARCHAR(36), 
	dirtied_by VARCHAR(36), 
	programming TEXT, 
	programming_since DATETIME, 
	bitstream_id VARCHAR(36), 
	adopted_mdevs TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_devices_host_id FOREIGN KEY(host_id) REFERENCES hosts (id), 
	CONSTRAINT uniq_devices0host_id_key UNIQUE (host_id, "key"), 
	CONSTRAINT uniq_devices0host_id_name UNIQUE (host_id, name), 
	CONSTRAINT uniq_devices0uuid UNIQUE (uuid)
);
INSERT INTO "devices" VALUES(1,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc',1,'pci:0000:00:1c.0','inferentia_0000:00:1c.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1c.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1c.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 0}, "handles": [{"type": "PCI", "address": "0000:00:1c.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1448", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1c.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000','2026-12-25 11:52:02.000000');
INSERT INTO "devices" VALUES(2,'4963f624-bb4f-5703-a22b-38f0c8f3168f',1,'pci:0000:00:1d.0','inferentia_0000:00:1d.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1d.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1d.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 1}, "handles": [{"type": "PCI", "address": "0000:00:1d.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1464", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1d.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000','2026-12-25 11:52:02.000000');
INSERT INTO "devices" VALUES(3,'579ca397-a987-526d-93a4-5bde5d375d23',1,'pci:0000:00:1e.0','inferentia_0000:00:1e.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1e.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1e.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 2}, "handles": [{"type": "PCI", "address": "0000:00:1e.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1480", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1e.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000','2026-12-25 11:52:02.000000');
INSERT INTO "devices" VALUES(4,'85b945ee-b6d7-5990-b3e0-84984c4bdaac',1,'pci:0000:00:1f.0','inferentia_0000:00:1f.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1f.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1f.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 3}, "handles": [{"type": "PCI", "address": "0000:00:1f.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1496", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1f.0"}}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000','2026-12-25 11:52:02.000000');
INSERT INTO "devices" VALUES(5,'231b13cd-2624-5492-af88-e42f923150ae',1,'pci:0000:18:00.0','fpga_0000:18:00.0','{"driver": "fpga", "bus": "pci", "address": "0000:18:00.0", "kind": "FPGA", "vendor_id": "8086", "product_id": "09c4", "resource_class": "FPGA", "total": 1, "traits": ["CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B", "CUSTOM_FPGA_INTEL", "CUSTOM_FPGA_INTEL_PAC_ARRIA10", "CUSTOM_FPGA_PRODUCT_ID_09C4", "CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6"], "numa_node": null, "model": "Intel PAC Arria10", "identity": "8086:09c4", "serial": null, "path": "0000:18/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:18:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"fpga_family": "intel", "function_id": "d8424dc4a4a3c413f89e433683f9040b", "interface_id": "69528db6eb31577a8c3668f9faa081f6", "iommu_group": "99304", "kernel_driver": "dfl-pci", "management_address": "0000:18:00.0", "pci_class": "1200", "physical_path": "0000:18/00.0"}}','fpga','FPGA','8086',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "devices" VALUES(6,'2838c117-8ec1-5052-9f70-5d76b45acd6d',1,'pci:0000:3b:00.0','gpu_0000:3b:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:3b:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:3b/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:3b:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "242664", "pci_class": "0302", "physical_path": "0000:3b/00.0"}}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "devices" VALUES(7,'f8f475bc-7a3b-592f-bb6f-e25f70e65ed1',1,'pci:0000:5e:00.0','gpu_0000:5e:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:5e:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:5e/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:5e:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "386024", "pci_class": "0302", "physical_path": "0000:5e/00.0"}}','gpu','GPU','10de',NULL,'{"disabled": "disabled: fan"}','disabled',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000','2026-12-25 11:52:07.000000');
INSERT INTO "devices" VALUES(8,'b6ff746c-1a41-5f6f-b50b-e6658be7612c',1,'pci:0000:86:00.0','gpu_0000:86:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:86:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:86/00.0", "withheld": null, "health": {"state": "failed", "reason": "1 fatal PCIe error", "lasting": true}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:86:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "549864", "pci_class": "0302", "physical_path": "0000:86/00.0"}}','gpu','GPU','10de',NULL,'{"fault": "1 fatal PCIe error"}','withheld',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000','2026-12-25 11:52:06.000000');
INSERT INTO "devices" VALUES(9,'c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80',1,'pci:0000:af:00.0','gpu_0000:af:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:af:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:af/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:af:00.0", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "717800", "pci_class": "0302", "physical_path": "0000:af/00.0"}}','gpu','GPU','10de',NULL,'{"missing": "missing: it is not there"}','missing',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000','2026-12-25 11:52:06.000000');
INSERT INTO "devices" VALUES(10,'8fb5f700-e610-5f43-84b1-f78a2614c8f3',1,'pci:0000:d8:00.0','gpu_0000:d8:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:d8:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "VGPU", "total": 4, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8_T4_4Q", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:d8/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222"}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "885736", "kernel_driver": "nvidia", "pci_class": "0302", "physical_path": "0000:d8/00.0", "vgpu_name": "GRID T4-4Q", "vgpu_type": "nvidia-222"}}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000',NULL);
INSERT INTO "devices" VALUES(11,'0439346e-1da3-5391-a254-14f6356e7619',1,'usb:0000:00:14.0-1','usb_0000:00:14.0-1','{"driver": "usb", "bus": "usb", "address": "0000:00:14.0-1", "kind": "AICHIP", "vendor_id": "1a6e", "product_id": "089a", "resource_class": "CUSTOM_EDGE_TPU", "total": 1, "traits": ["CUSTOM_USB_EDGE_TPU"], "numa_node": null, "model": "Edge TPU", "identity": "1a6e:089a", "serial": null, "path": "0000:00/14.0/usb/1", "withheld": null, "health": {"state": "unknown", "reason": "no health data", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "USB", "address": "0000:00:14.0-1", "mdev_type": null}], "instances": {}, "aliases": [], "reenumerates": true, "attributes": {"busnum": "2", "devnum": "2", "other_ids": "18d1:9302", "physical_path": "0000:00/14.0/usb/1", "speed_mbps": "5000", "sysfs_name": "2-1"}}','usb','AICHIP','1a6e',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,NULL,'{}','2026-12-25 11:52:02.000000',NULL);
CREATE TABLE hosts (
	id INTEGER NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	machine_id VARCHAR(64), 
	root_uuid VARCHAR(36), 
	root_name VARCHAR(255), 
	disabled_reason TEXT, 
	agent_version VARCHAR(64), 
	protocol VARCHAR(16), 
	pass_interval INTEGER NOT NULL, 
	last_seen DATETIME, 
	last_report DATETIME, 
	last_error TEXT, 
	last_error_at DATETIME, 
	failing BOOLEAN NOT NULL, 
	ticket BIGINT NOT NULL, 
	digest VARCHAR(64), 
	verdicts TEXT NOT NULL, 
	skipped TEXT NOT NULL, 
	cleaned_drivers TEXT NOT NULL, 
	confirmed TEXT NOT NULL, 
	audit_due_at DATETIME, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_hosts0name UNIQUE (name), 
	CONSTRAINT uniq_hosts0root_uuid UNIQUE (root_uuid)
);
INSERT INTO "hosts" VALUES(1,'released-host','b77dcbda1d7ac0a8c4a142a0d2537b77f91602dbb94f4fa8950dd3c6e3142c89','75e92e1a-7c49-443b-a370-8107c085a8ba','released-host',NULL,'1.0.0','1.0',60,'2026-12-25 11:52:23.000000','2026-12-25 11:52:23.000000',NULL,NULL,0,8,'794166121707ea5e825e4e72d94edaec54da33dd2ea1b2eba66fff825cd2db94','[{"driver": "fpga", "status": "ok", "detail": "1 device", "warnings": []}, {"driver": "gpu", "status": "ok", "detail": "4 devices (1 withheld)", "warnings": []}, {"driver": "inferentia", "status": "ok", "detail": "4 devices", "warnings": []}, {"driver": "pci", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "usb", "status": "ok", "detail": "1 device", "warnings": []}]','[]','[]','{"7c37fcee-c6db-5358-b085-b933b7ce5fa0": "3:5ddbec7d54a00776", "388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc": "1:f679711de96a45ae", "4963f624-bb4f-5703-a22b-38f0c8f3168f": "1:f679711de96a45ae", "579ca397-a987-526d-93a4-5bde5d375d23": "1:f679711de96a45ae", "85b945ee-b6d7-5990-b3e0-84984c4bdaac": "1:f679711de96a45ae", "231b13cd-2624-5492-af88-e42f923150ae": "3:eabdc46cc43d4e1b", "2838c117-8ec1-5052-9f70-5d76b45acd6d": "3:9c7775a467055b9c", "f8f475bc-7a3b-592f-bb6f-e25f70e65ed1": "3:802f4ebcf69a5470", "b6ff746c-1a41-5f6f-b50b-e6658be7612c": "3:802f4ebcf69a5470", "c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80": "3:802f4ebcf69a5470", "8fb5f700-e610-5f43-84b1-f78a2614c8f3": "3:07d92dfe204bddec", "0439346e-1da3-5391-a254-14f6356e7619": "2:f9447ab4a039789e"}','2026-12-25 16:29:38.336804','2026-12-25 11:52:02.000000','2026-12-25 11:52:23.000000');
CREATE INDEX ix_hosts_machine_id ON hosts (machine_id);
CREATE INDEX ix_devices_group_uuid ON devices (group_uuid);
CREATE INDEX ix_devices_programming_since ON devices (programming_since);
CREATE INDEX ix_devices_withhold_due ON devices (withhold_due);
CREATE INDEX ix_accelerator_requests_instance_uuid ON accelerator_requests (instance_uuid);
CREATE INDEX ix_accelerator_requests_pending ON accelerator_requests (pending);
CREATE INDEX ix_accelerator_requests_profile_id ON accelerator_requests (profile_id);
CREATE INDEX ix_accelerator_requests_project_id ON accelerator_requests (project_id);
COMMIT;
